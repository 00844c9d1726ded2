//! A cache of values that are slow to make, for keys and values of any types.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::Result;

/// Each value is made once, while threads that want other keys carry on. Failures are not kept.
#[derive(Default)]
pub(super) struct Cache(RwLock<FxHashMap<TypeId, Box<dyn Any + Send + Sync>>>);

type Table<K, V> = FxHashMap<K, Arc<Entry<V>>>;

struct Entry<V> {
    value: OnceLock<Arc<V>>,
    making: Mutex<()>,
}

impl Cache {
    pub fn get<K, V>(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>>
    where
        K: Clone + Eq + Hash + Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let id = TypeId::of::<Table<K, V>>();
        let made = |tables: &FxHashMap<TypeId, Box<dyn Any + Send + Sync>>| {
            tables.get(&id)?.downcast_ref::<Table<K, V>>()?.get(key)?.value.get().cloned()
        };
        if let Some(value) = made(&self.0.read()) {
            return Ok(value);
        }

        let mut tables = self.0.write();
        let table = tables.entry(id).or_insert_with(|| Box::new(Table::<K, V>::default()));
        let table = table.downcast_mut::<Table<K, V>>().expect("a table is filed under its own type");
        let empty = || Arc::new(Entry { value: OnceLock::new(), making: Mutex::default() });
        let entry = table.entry(key.clone()).or_insert_with(empty).clone();
        drop(tables);

        let _making = entry.making.lock();
        match entry.value.get() {
            Some(value) => Ok(value.clone()),
            None => make().map(|value| entry.value.get_or_init(|| Arc::new(value)).clone()),
        }
    }
}
