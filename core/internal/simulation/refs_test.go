package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"searchd/core"
)

const mainRef = "main"

// With so few names, each is often deleted and made again, as a branch or a tag.
var refNames = []string{"a", "a/b", "main2"}

// A fork is a ref other than main. Its content has no forks of its own.
type fork struct {
	content state
	tag     bool
	// parent is the branch that a tag keeps from being deleted.
	parent string
	// behind says that main has changed since the fork's line left it, and level
	// that neither has.
	behind, level bool
}

func (f fork) equal(o fork) bool {
	return f.tag == o.tag && f.parent == o.parent && f.behind == o.behind && f.level == o.level && f.content.equal(o.content)
}

// ref returns any ref as a fork.
func (s state) ref(name string) (fork, bool) {
	if name == mainRef {
		return fork{content: state{live: true, revisions: s.revisions, receipts: s.receipts}, level: true}, s.live
	}
	f, ok := s.forks[name]
	return f, ok
}

func (s state) missingRefError() string {
	if s.ended {
		return string(core.ErrEnded)
	}
	return string(core.ErrNotFound)
}

// leaveBehind notes a change of main, in a clone.
func (s *state) leaveBehind() {
	s.freshLooks = 0
	for name, f := range s.forks {
		f.behind, f.level = true, false
		s.forks[name] = f
	}
}

// refMix joins mix in the worlds that have refs.
var refMix = []choice{
	{45, func(c *client) operation {
		return createRef{c.refName(), pick(c.random, mainRef, mainRef, c.refName()), c.random.IntN(3) == 0}
	}},
	{15, func(c *client) operation { return deleteRef{c.refName()} }},
	// These often try to delete a branch that has a tag.
	{45, func(c *client) operation {
		return pick[operation](c.random, createRef{"a", mainRef, false}, createRef{"a/b", "a", true}, deleteRef{"a"})
	}},
	{50, func(c *client) operation { return atRef{c.refName(), batch{ops: c.changes(pick(c.random, 1, 4))}} }},
	{10, func(c *client) operation { return atRef{c.refName(), c.replay()} }},
	{20, func(c *client) operation { return atRef{c.refName(), search{}} }},
	{15, func(c *client) operation {
		if c.w.reindexes {
			return forcedPromote{c.refName()}
		}
		return promote{from: c.refName()}
	}},
	{40, func(c *client) operation {
		if c.w.reindexes { // The model cannot know when a reindex changes main's version.
			return search{}
		}
		c.looks++
		return promote{from: c.refName(), after: look(1) << (c.id*requestsEach + c.looks)}
	}},
	{20, func(c *client) operation {
		return deleteEverywhere{fmt.Sprint("s", c.random.IntN(min(c.w.sources, 8)))}
	}},
}

func (c *client) refName() string { return pick(c.random, refNames...) }

// An atRef is a batch or a search at a fork.
type atRef struct {
	name string
	op   operation
}

func (a atRef) String() string { return fmt.Sprint(a.op, " at ", a.name) }

func (a atRef) send(ctx context.Context, scope *core.Scope) (answer, error) {
	return a.op.send(ctx, scope.At(a.name))
}

func (a atRef) step(s state) (state, string) {
	f, ok := s.forks[a.name]
	switch {
	case !ok:
		return s, string(core.ErrNotFound)
	case f.tag && !isSearch(a):
		return s, string(core.ErrReadOnly)
	}
	next, text := s.clone(), ""
	f.content, text = a.op.step(f.content)
	f.level = f.level && !strings.HasPrefix(text, string(core.Committed))
	next.forks[a.name] = f
	return next, text
}

func isSearch(op operation) bool {
	if a, ok := op.(atRef); ok {
		op = a.op
	}
	_, looks := op.(look)
	return looks || op == operation(search{})
}

type createRef struct {
	name, from string
	tag        bool
}

func (c createRef) String() string {
	return fmt.Sprint("make ", c.name, " from ", c.from, ", tag: ", c.tag)
}

func (c createRef) send(ctx context.Context, scope *core.Scope) (answer, error) {
	kind := core.Branch
	if c.tag {
		kind = core.Tag
	}
	_, err := scope.CreateRef(ctx, c.name, core.NewRef{Kind: kind, From: c.from})
	return answer{text: "made", committed: err == nil}, err
}

func (c createRef) step(s state) (state, string) {
	from, ok := s.ref(c.from)
	if !ok {
		return s, s.missingRefError()
	} else if _, taken := s.forks[c.name]; taken {
		return s, string(core.ErrRefExists)
	}
	next, f := s.clone(), fork{content: state{live: true, revisions: from.content.revisions}, tag: c.tag, behind: from.behind, level: from.level}
	if c.tag && !from.tag {
		f.parent = c.from
	}
	next.forks[c.name] = f
	return next, "made"
}

type deleteRef struct{ name string }

func (d deleteRef) String() string { return "delete the ref " + d.name }

func (d deleteRef) send(ctx context.Context, scope *core.Scope) (answer, error) {
	deleted, err := scope.DeleteRef(ctx, d.name)
	return answer{text: mark(deleted), committed: deleted}, err
}

func (d deleteRef) step(s state) (state, string) {
	for _, f := range s.forks {
		if f.parent == d.name {
			return s, string(core.ErrRefInUse)
		}
	}
	next := s.clone()
	delete(next.forks, d.name)
	return next, mark(len(next.forks) < len(s.forks))
}

// A look is a search that tells a client main's version. The model cannot know that number,
// since requests share commits, but it knows whether main has changed since. Each look is
// its own bit of freshLooks.
type look uint64

func (look) String() string { return "look at main" }

func (look) send(ctx context.Context, scope *core.Scope) (answer, error) {
	return search{}.send(ctx, scope)
}

func (l look) step(s state) (state, string) {
	s.freshLooks |= uint64(l)
	return search{}.step(s)
}

// These events show that if_version has decided both ways.
const (
	versionMatched = "a promotion with if_version is made"
	versionPassed  = "a promotion with if_version is refused"
)

// A promote that comes after a look sends the version that it saw as if_version.
type promote struct {
	from    string
	after   look
	version uint64
}

func (p promote) String() string {
	if p.after != 0 {
		return fmt.Sprint("promote ", p.from, " if main is at ", p.version)
	}
	return "promote " + p.from
}

// count notes how if_version has decided.
func (p promote) count(counts map[string]int, a answer) {
	switch {
	case p.after == 0:
	case a.committed:
		counts[versionMatched]++
	case a.text == string(core.ErrConflict):
		counts[versionPassed]++
	}
}

func (p promote) send(ctx context.Context, scope *core.Scope) (answer, error) {
	request := core.Promote{From: p.from}
	if p.after != 0 {
		request.IfVersion = &p.version
	}
	r, err := scope.Promote(ctx, request)
	return answer{text: mark(r.Promoted), version: r.Version, committed: r.Promoted}, err
}

func (p promote) step(s state) (state, string) {
	f, ok := s.forks[p.from]
	switch {
	case !ok:
		return s, s.missingRefError()
	case f.level:
		return s, mark(false)
	case p.after == 0 && f.behind, p.after != 0 && s.freshLooks&uint64(p.after) == 0:
		return s, string(core.ErrConflict)
	}
	next := s.clone()
	next.leaveBehind()
	f.level, f.behind = true, false
	next.revisions, next.forks[p.from] = f.content.revisions, f
	return next, mark(true)
}

func TestTheModelNoLongerHoldsAPromotedBranchToBeBehind(t *testing.T) {
	put := func(source string) batch { return batch{ops: []change{{source: source, revision: "r1"}}} }
	var s state
	for _, op := range []operation{put("s0"), createRef{"a", mainRef, false}, put("s1"), look(1), promote{from: "a", after: 1}, atRef{"a", put("s2")}} {
		s, _ = op.step(s)
	}
	if _, text := (promote{from: "a"}).step(s); text != mark(true) {
		t.Errorf("the second promotion is answered with %q", text)
	}
}

// A deleteEverywhere deletes a source from all refs, and so leaves none behind.
type deleteEverywhere struct{ source string }

func (e deleteEverywhere) String() string { return "delete " + e.source + " everywhere" }

func (e deleteEverywhere) send(ctx context.Context, scope *core.Scope) (answer, error) {
	r, err := scope.Delete(ctx, core.Delete{Source: e.source, Everywhere: true})
	return answer{text: mark(r.Deleted), committed: r.Deleted}, err
}

func (e deleteEverywhere) step(s state) (state, string) {
	next := s.clone()
	if next.revisions[e.source] != "" {
		next.freshLooks = 0
	}
	delete(next.revisions, e.source)
	for name, f := range s.forks {
		f.content = f.content.clone()
		delete(f.content.revisions, e.source)
		next.forks[name] = f
	}
	return next, mark(!next.equal(s))
}

// liveInAnyRef lists the rows that storage may still hold.
func (w *world) liveInAnyRef(p *process) string {
	rows := map[string]bool{}
	add := func(op operation) {
		for row := range strings.FieldsSeq(w.mustSend(p, op).text) {
			rows[row] = true
		}
	}
	add(search{})
	if w.refs {
		for _, name := range refNames {
			add(atRef{name, search{}})
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(rows)), " ")
}
