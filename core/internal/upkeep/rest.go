package upkeep

// Resting reports that no upkeep is running, due or planned: no erasure is owed,
// no garbage waits and no commit is undecided. A new Keeper would then lose
// nothing by starting from the root. The answer is exact on the writer's
// goroutine, at the start of a round.
func (k *Keeper) Resting() bool { return !k.restless.Load() }

// Working reports whether a job is running, which may need the scope's snapshot.
// It must run on the writer's goroutine.
func (k *Keeper) Working() bool {
	for l := range lanes {
		if k.lanes[l].running {
			return true
		}
	}
	return false
}

// Dismiss ends a resting Keeper's work for good. It must run on the writer's
// goroutine.
func (k *Keeper) Dismiss() { k.dismissed = true }
