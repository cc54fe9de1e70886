package fair

import (
	"slices"
	"time"
)

// An account is the tasks of a caller in one scope, of a caller, or of all callers, with
// the time that they have had. It lasts as long as it has a task.
type account struct {
	parent   *account
	name     string
	children map[string]*account
	used     time.Duration
	// level is the time that the last child to get a turn had had. A child that comes to
	// wait starts no lower, so that an idle spell saves up nothing.
	level time.Duration
	// tasks counts all, and waiting those in a queue.
	tasks, waiting int

	// Only a scope's account has these. Tasks in held have not started, and join the queue
	// as others end.
	queue, held []*Task
}

func (a *account) child(name string) *account {
	if a.children == nil {
		a.children = map[string]*account{}
	}
	if a.children[name] == nil {
		a.children[name] = &account{parent: a, name: name, used: a.level}
	}
	return a.children[name]
}

// update changes an account and those above it.
func (a *account) update(change func(*account)) {
	for ; a != nil; a = a.parent {
		change(a)
	}
}

func (a *account) started() int { return a.tasks - len(a.held) }

// neediest returns the child that has had the least time, of those with a task in a queue.
func (a *account) neediest() (least *account) {
	for _, child := range a.children {
		if child.waiting > 0 && (least == nil || child.used < least.used) {
			least = child
		}
	}
	least.used = max(least.used, a.level)
	a.level = least.used
	return least
}

func (a *account) push(t *Task) {
	a.queue = append(a.queue, t)
	a.update(func(a *account) { a.waiting++ })
}

func (a *account) pop() *Task {
	t := a.queue[0]
	a.remove(0)
	return t
}

func (a *account) remove(i int) {
	a.queue = slices.Delete(a.queue, i, i+1)
	a.update(func(a *account) { a.waiting-- })
}

// leave forgets a task, and lets the next one start in its place.
func (a *account) leave(t *Task) {
	if i := slices.Index(a.queue, t); i >= 0 {
		a.remove(i)
	}
	if i := slices.Index(a.held, t); i >= 0 {
		a.held = slices.Delete(a.held, i, i+1)
	} else if len(a.held) > 0 {
		a.push(a.held[0])
		a.held = slices.Delete(a.held, 0, 1)
	}
	a.update(func(a *account) {
		a.tasks--
		if a.tasks == 0 && a.parent != nil {
			delete(a.parent.children, a.name)
		}
	})
}
