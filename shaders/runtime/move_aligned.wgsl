// Every row, on both sides, starts and ends on a whole unit.
fn move_unit(source_row: u32, start: u32, column: u32) {
    destination[start / UNIT_BYTES + column] = source[source_address(source_row, column * UNIT_BYTES) / UNIT_BYTES];
}
