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

// A roleFixture is an engine whose role, the same in every scope, a test changes.
type roleFixture struct {
	*fixture
	client *fakestore.Store
	role   atomic.Int64
}

func newRoleFixture(t *testing.T, store *fakestore.Store, role Role) *roleFixture {
	c := &roleFixture{client: store.Client()}
	c.role.Store(int64(role))
	c.fixture = newFixture(t, c.client, Options{Role: func(string) Role { return Role(c.role.Load()) }})
	synctest.Wait()
	return c
}

func (c *roleFixture) become(role Role) {
	c.role.Store(int64(role))
	c.engine.RolesChanged()
	synctest.Wait()
}

func (c *roleFixture) cutOff() {
	c.client.Intercept(func(fakestore.Call, func() error) error { return errUnreachable })
}

func (c *roleFixture) caches(text string) bool {
	for _, path := range c.copyPaths() {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			return true
		}
	}
	return false
}

func withRoles(t *testing.T, second Role, test func(owner, other *roleFixture)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		owner, other := newRoleFixture(t, store, Owner), newRoleFixture(t, store, second)
		owner.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
		other.equal(len(other.revisions()), 2)
		test(owner, other)
	})
}

func TestAReplicaIsNeverStalerThanItsBound(t *testing.T) {
	withRoles(t, Replica, func(owner, replica *roleFixture) {
		owner.put(note("new", "r1"))
		replica.equal(requestsOf(replica.client, replica.searchNotes), []string(nil))
		replica.equal(len(replica.revisions()), 2)
		advanceClock(MaxStaleness)
		replica.equal(len(replica.revisions()), 3)
	})
}

func TestAReplicaThatCannotRefreshRefusesOnceItsBoundHasPassed(t *testing.T) {
	withRoles(t, Replica, func(_, replica *roleFixture) {
		replica.cutOff()
		advanceClock(MaxStaleness - time.Millisecond)
		replica.searchNotes()
		advanceClock(time.Millisecond)
		_, err := replica.Search(replica.ctx, Query{Q: "tea"})
		e, ok := errors.AsType[*Error](err)
		replica.equal(ok && e.Code == ErrUnavailable && e.Reason == ReasonStale, true)
		replica.client.Intercept(nil)
		replica.searchNotes()
	})
}

func TestMinVersionShowsAWriteOfAnotherEngineOrRefuses(t *testing.T) {
	withRoles(t, Replica, func(owner, replica *roleFixture) {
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
	withRoles(t, Bystander, func(owner, other *roleFixture) {
		owner.put(note("third", "r1"))
		advanceClock(time.Millisecond)
		other.equal(len(other.revisions()), 3)
		other.become(Replica)
		owner.put(note("fourth", "r1"))
		advanceClock(time.Millisecond)
		other.become(Owner)
		other.equal(len(other.revisions()), 4)
	})
}

func TestTheNextOwnerFinishesAnErasureUnprompted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		owner, next := newRoleFixture(t, store, Owner), newRoleFixture(t, store, Bystander)
		owner.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
		owner.remove("secret")
		owner.must(owner.engine.Close())
		advanceClock(2 * DefaultSettings().EraseWithin)
		next.equal(next.holds("secret"), true)
		next.become(Owner)
		advanceClock(DefaultSettings().EraseWithin)
		next.equal(next.holds("secret"), false)
		next.equal(next.revisions(), map[string]string{"kept": "r1"})
	})
}

func TestAFormerOwnersCopyIsErasedOnTheSameDeadline(t *testing.T) {
	withRoles(t, Bystander, func(former, owner *roleFixture) {
		former.become(Bystander)
		owner.become(Owner)
		advanceClock(time.Hour)
		former.equal(former.caches("secret"), true)
		owner.remove("secret")
		advanceClock(DefaultSettings().EraseWithin)
		former.equal([]bool{former.caches("secret"), owner.holds("secret")}, []bool{false, false})
	})
}
