package core

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// A cast is an engine whose role, the same in every scope, a test changes.
type cast struct {
	*rig
	client *fakestore.Store
	role   atomic.Int64
}

func newCast(t *testing.T, store *fakestore.Store, role Role) *cast {
	c := &cast{client: store.Client()}
	c.role.Store(int64(role))
	c.rig = newRig(t, c.client, Options{Role: func(string) Role { return Role(c.role.Load()) }})
	synctest.Wait()
	return c
}

func (c *cast) become(role Role) {
	c.role.Store(int64(role))
	c.engine.RolesChanged()
	synctest.Wait()
}

func (c *cast) cutOff() {
	c.client.Intercept(func(fakestore.Call, func() error) error { return errUnreachable })
}

func (c *cast) caches(text string) bool {
	for _, path := range c.copyPaths() {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			return true
		}
	}
	return false
}

func withRoles(t *testing.T, second Role, test func(owner, other *cast)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		owner, other := newCast(t, store, Owner), newCast(t, store, second)
		owner.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
		other.equal(len(other.revisions()), 2)
		test(owner, other)
	})
}

func TestAReplicaIsNeverStalerThanItsBound(t *testing.T) {
	withRoles(t, Replica, func(owner, replica *cast) {
		owner.put(note("new", "r1"))
		replica.equal(requestsOf(replica.client, replica.searchNotes), []string(nil))
		replica.equal(len(replica.revisions()), 2)
		pass(MaxStaleness)
		replica.equal(len(replica.revisions()), 3)
	})
}

func TestAReplicaThatCannotRefreshRefusesOnceItsBoundHasPassed(t *testing.T) {
	withRoles(t, Replica, func(_, replica *cast) {
		replica.cutOff()
		pass(MaxStaleness - time.Millisecond)
		replica.searchNotes()
		pass(time.Millisecond)
		_, err := replica.Search(replica.ctx, Query{Q: "tea"})
		e, ok := errors.AsType[*Error](err)
		replica.equal(ok && e.Code == ErrUnavailable && e.Reason == ReasonStale, true)
		replica.client.Intercept(nil)
		replica.searchNotes()
	})
}

func TestMinVersionShowsAWriteOfAnotherEngineOrRefuses(t *testing.T) {
	withRoles(t, Replica, func(owner, replica *cast) {
		version := owner.put(note("new", "r1")).Version
		answer, err := replica.Search(replica.ctx, Query{Q: "tea", MinVersion: version})
		replica.must(err)
		replica.equal(answer.Version, version)
		_, err = replica.Search(replica.ctx, Query{Q: "tea", MinVersion: version + 1})
		e, ok := errors.AsType[*Error](err)
		replica.equal(ok && e.Code == ErrUnavailable && e.Reason == ReasonMinVersion, true)
	})
}

func TestABystanderAndANewOwnerReadTheNewestState(t *testing.T) {
	withRoles(t, Bystander, func(owner, other *cast) {
		owner.put(note("third", "r1"))
		pass(time.Millisecond)
		other.equal(len(other.revisions()), 3)
		other.become(Replica)
		owner.put(note("fourth", "r1"))
		pass(time.Millisecond)
		other.become(Owner)
		other.equal(len(other.revisions()), 4)
	})
}

func TestTheNextOwnerFinishesAnErasureUnprompted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		owner, next := newCast(t, store, Owner), newCast(t, store, Bystander)
		owner.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
		owner.remove("secret")
		owner.must(owner.engine.Close())
		pass(2 * DefaultSettings().EraseWithin)
		next.equal(next.holds("secret"), true)
		next.become(Owner)
		pass(DefaultSettings().EraseWithin)
		next.equal(next.holds("secret"), false)
		next.equal(next.revisions(), map[string]string{"kept": "r1"})
	})
}

func TestAFormerOwnersCopyIsErasedOnTheSameDeadline(t *testing.T) {
	withRoles(t, Bystander, func(former, owner *cast) {
		former.become(Bystander)
		owner.become(Owner)
		pass(time.Hour)
		former.equal(former.caches("secret"), true)
		owner.remove("secret")
		pass(DefaultSettings().EraseWithin)
		former.equal([]bool{former.caches("secret"), owner.holds("secret")}, []bool{false, false})
	})
}
