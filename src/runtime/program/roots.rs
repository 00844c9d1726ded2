//! Grouping a launch's memory arguments into [roots](wgcl_translate::variant), one binding each.

use smallvec::SmallVec;
use wgcl_translate::signature::Access;

use crate::runtime::Region;

pub(super) struct Roots {
    /// Each root's memory, and what the kernel does with it.
    pub roots: SmallVec<(Region, Option<Access>), 8>,
    /// For each argument that has memory, its root.
    pub of_argument: SmallVec<Option<usize>, 8>,
}

impl Roots {
    /// Arguments that overlap, directly or through others, share a root: a kernel may compare their pointers, and a
    /// driver may assume that what it writes through one binding is not seen through another.
    pub fn new<'a>(arguments: impl Iterator<Item = (Option<&'a Region>, Option<Access>)>) -> Self {
        let mut this = Self { roots: SmallVec::new(), of_argument: SmallVec::new() };
        for (region, access) in arguments {
            this.of_argument.push(region.map(|_| this.roots.len()));
            if let Some(region) = region {
                this.roots.push((region.clone(), access));
                this.merge_last();
            }
        }
        this
    }

    /// Folds the newest root into those that it overlaps. The others are disjoint, so one pass finds them all.
    fn merge_last(&mut self) {
        let mut newer = self.roots.len() - 1;
        for older in (0..newer).rev() {
            if !self.roots[older].0.overlaps(&self.roots[newer].0) {
                continue;
            }
            let (region, access) = self.roots.remove(newer);
            let (merged, merged_access) = &mut self.roots[older];
            let (a, b) = (region.range(), merged.range());
            *merged = merged.at(a.start.min(b.start)..a.end.max(b.end));
            // The caller checks each argument's own permission.
            merged.read_only = false;
            *merged_access = match (*merged_access, access) {
                (Some(a), Some(b)) if a != b => Some(Access::ReadWrite),
                (a, b) => a.or(b),
            };
            for root in self.of_argument.iter_mut().flatten() {
                *root = if *root == newer { older } else { *root - usize::from(*root > newer) };
            }
            newer = older;
        }
    }

    /// For each root, whether any root in its allocation is written.
    pub fn writable(&self) -> Vec<bool> {
        let written = |region| {
            self.roots.iter().any(|(other, access)| access.is_some_and(Access::writes) && other.same_allocation(region))
        };
        self.roots.iter().map(|(region, _)| written(region)).collect()
    }
}
