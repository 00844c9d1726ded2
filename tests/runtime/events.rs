//! Order, waiting, callbacks and the passing on of failure.

use std::assert_matches;
use std::sync::mpsc::channel;

use wgcl::{Error, Queue, QueueOptions, Stage, Status};

use crate::{context, queue, refused, scale_kernel};

fn out_of_order() -> Queue {
    Queue::new(context(), &context().devices()[0], QueueOptions { out_of_order: true, profiling: false }).unwrap()
}

#[test]
fn work_ends_without_a_flush_or_a_wait() {
    let (sender, receiver) = channel();
    let buffer = context().buffer::<u32>(4).unwrap();
    // The second round finds the device's thread asleep.
    for pause in [0, 200] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        let sender = sender.clone();
        queue().fill(&buffer, 0).unwrap().on_status(Stage::Complete, move |status| sender.send(status).unwrap());
        assert_matches!(receiver.recv().unwrap(), Status::Complete);
    }
}

#[test]
fn events_and_reads_can_be_awaited() {
    let queue = queue();
    let buffer = queue.upload(&[0u32; 3]).unwrap();
    let data = pollster::block_on(async {
        queue.fill(&buffer, 7)?.await?;
        queue.read_async(&buffer)?.await
    });
    assert_eq!(data.unwrap(), [7; 3]);
}

#[test]
fn a_waiting_command_holds_up_only_its_own_queue() {
    let (held, free, gate) = (queue(), queue(), context().user_event());
    let buffer = held.upload(&[1u32]).unwrap();
    let mut data = [5u32];
    let write = held.after(&[gate.event()]).write(&buffer, &data).unwrap();
    data[0] = 99;
    let later = held.launch(&scale_kernel(context()), 1, (2u32, &buffer)).unwrap();

    assert_eq!(free.read(&buffer).unwrap(), [1]);
    assert_matches!((write.status(), later.status()), (Status::Queued, Status::Queued));
    gate.complete().unwrap();
    assert_eq!((held.read(&buffer).unwrap()[0], data[0]), (11, 99));
    refused!(gate.fail(-1), Error::AlreadySet);
}

#[test]
fn an_out_of_order_queue_obeys_barriers_and_markers() {
    let (queue, gate) = (out_of_order(), context().user_event());
    let [a, b] = [0, 1].map(|_| context().buffer::<u32>(1).unwrap());
    queue.after(&[gate.event()]).fill(&a, 3).unwrap();
    let marker = queue.marker().unwrap();
    queue.fill(&b, 4).unwrap().wait().unwrap();
    queue.barrier().unwrap();
    let copy = queue.copy(&a, &b).unwrap();
    assert_matches!((marker.status(), copy.status()), (Status::Queued, Status::Queued));

    gate.complete().unwrap();
    queue.finish().unwrap();
    assert_matches!((marker.status(), copy.status()), (Status::Complete, Status::Complete));
    assert_eq!(queue.read(&b).unwrap(), [3]);
}

#[test]
fn failure_reaches_dependants_and_reads_of_what_was_not_written() {
    let (queue, other, gate) = (queue(), queue(), context().user_event());
    let (buffer, copy) = (queue.upload(&[1u32; 8]).unwrap(), context().buffer::<u32>(8).unwrap());
    let fill = queue.after(&[gate.event()]).fill(&buffer.slice(2..6).unwrap(), 2).unwrap();
    let dependant = other.after(std::slice::from_ref(&fill)).marker().unwrap();
    gate.fail(-42).unwrap();

    refused!(fill.wait(), Error::DependencyFailed(_), "-42");
    assert_matches!(dependant.wait().unwrap_err().root_cause(), Error::Cancelled { code: -42 });
    refused!(queue.finish(), Error::DependencyFailed(_));
    queue.finish().unwrap();

    assert_eq!(queue.read(&buffer.slice(..2).unwrap()).unwrap(), [1, 1]);
    refused!(queue.read(&buffer), Error::Unwritten(_), "-42");
    queue.copy(&buffer, &copy).unwrap();
    refused!(queue.read(&copy), Error::Unwritten(_), "-42");
    queue.write(&buffer.slice(2..4).unwrap(), &[3, 3]).unwrap();
    refused!(queue.read(&buffer), Error::Unwritten(_));
    queue.fill(&buffer.slice(4..6).unwrap(), 4).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1, 1, 3, 3, 4, 4, 1, 1]);
}

#[test]
fn a_dropped_user_event_fails_its_dependants() {
    let marker = queue().after(&[context().user_event().event()]).marker().unwrap();
    assert_matches!(marker.wait().unwrap_err().root_cause(), Error::Abandoned);
}

#[test]
fn a_long_chain_of_waiting_commands_takes_no_stack() {
    let (queue, gate) = (queue(), context().user_event());
    queue.after(&[gate.event()]).marker().unwrap();
    let last = (0..50_000).map(|_| queue.marker().unwrap()).fold(None, |_, event| Some(event)).unwrap();
    gate.complete().unwrap();
    last.wait().unwrap();
}

#[test]
fn callbacks_come_in_order_of_stage() {
    let ((sender, receiver), gate) = (channel(), context().user_event());
    let marker = queue().after(&[gate.event()]).marker().unwrap();
    for stage in [Stage::Complete, Stage::Running] {
        let sender = sender.clone();
        marker.on_status(stage, move |_| sender.send(stage).unwrap());
    }
    assert!(receiver.try_recv().is_err());
    gate.complete().unwrap();
    assert_eq!([receiver.recv().unwrap(), receiver.recv().unwrap()], [Stage::Running, Stage::Complete]);

    marker.on_status(Stage::Submitted, move |_| sender.send(Stage::Submitted).unwrap());
    assert_eq!(receiver.try_recv().unwrap(), Stage::Submitted);
}

#[test]
fn destructors_run_after_the_last_command_and_the_latest_first() {
    let ((sender, receiver), gate) = (channel(), context().user_event());
    let buffer = context().buffer::<u8>(8).unwrap();
    for number in [1, 2] {
        let sender = sender.clone();
        buffer.on_drop(move || sender.send(number).unwrap());
    }
    queue().after(&[gate.event()]).fill(&buffer, 0).unwrap();
    drop(buffer);
    assert!(receiver.try_recv().is_err());
    gate.complete().unwrap();
    assert_eq!([receiver.recv().unwrap(), receiver.recv().unwrap()], [2, 1]);
}

#[test]
fn a_rehearsal_checks_but_runs_nothing() {
    let (queue, kernel) = (queue(), scale_kernel(context()));
    let (rehearsal, buffer) = (queue.rehearsal(), queue.upload(&[1u32]).unwrap());
    assert_matches!(rehearsal.launch(&kernel, 1, (2u32, &buffer)).unwrap().status(), Status::Complete);
    refused!(rehearsal.launch(&kernel, 1, (2f32, &buffer)), Error::Argument { .. });
    refused!(rehearsal.read(&buffer), Error::Rehearsal);
    assert_eq!(queue.read(&buffer).unwrap(), [1]);
}
