package core

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/query"
	"searchd/core/internal/registry"
)

const (
	// A joint search works on jointWorkers scopes at once, and keeps the snapshots
	// of jointKept from step to step. Neither exceeds a quarter of the scopes that
	// may be open.
	jointWorkers = 8
	jointKept    = 32
)

// A member is one scope of a joint search.
type member struct {
	*Scope
	// keeps says that snap serves every step. Otherwise each takes the newest.
	keeps bool
	snap  *snapshot
	// pins is nil until the survey, and after it for a scope that does not exist.
	pins     *jointPins
	searched Searched
}

// jointPins are what scopes must agree in to be searched together.
type jointPins struct {
	wording  wording
	space    *Space
	embedder string
	key      string
}

// A wording decides which terms a text has.
type wording struct {
	language string
}

func pinsOf(snap *snapshot) *jointPins {
	pins := snap.held.Ref().Pins
	return &jointPins{wording: wording{language: pins.Language}, space: snap.space.clone(), embedder: snap.embedder, key: pins.Key}
}

func (p *jointPins) sameSpace(o *jointPins) bool {
	return p.embedder == o.embedder && p.space.Equal(o.space)
}

func (p *jointPins) describeSpace() string {
	if p.embedder == "" {
		return describeSpace(p.space) + " and no embedder"
	}
	return fmt.Sprintf("%s from embedder %q", describeSpace(p.space), p.embedder)
}

func (e *Engine) newJoint(q JointQuery, where conditions) *joint {
	j := &joint{q: q.Query, where: where, settings: e.options.Settings(q.Scopes[0]), censuses: map[wording]*query.Census{}}
	for i, name := range q.Scopes {
		j.members = append(j.members, &member{
			Scope: &Scope{engine: e, name: name}, keeps: i < min(jointKept, e.scopes.OpenScopes/4), searched: Searched{Scope: name},
		})
	}
	return j
}

func (j *joint) existing() []*member {
	return slices.DeleteFunc(slices.Clone(j.members), func(m *member) bool { return m.pins == nil })
}

func (j *joint) release() {
	for _, m := range j.members {
		if m.snap != nil {
			m.snap.release()
		}
	}
}

// startAgain holds the error to give if starting again does not help.
type startAgain struct {
	error
	// changed names the scope, if a write to it was the cause.
	changed string
}

func (m *member) changed() error {
	return startAgain{errorf(ErrBusy, "scope %q kept changing between the steps of the search: try again, or name it earlier in scopes", m.name), m.name}
}

// A jointStep is one scope's part in a step of a joint search.
type jointStep func(context.Context, *member, *snapshot) error

func visitAll(ctx context.Context, members []*member, step jointStep) error {
	if len(members) == 0 {
		return nil
	}
	workers := max(min(jointWorkers, members[0].engine.scopes.OpenScopes/4), 1)
	return together(ctx, workers, members, func(ctx context.Context, m *member) error { return m.visit(ctx, step) })
}

// together stops at the first failure, and returns it. A panic is raised on the
// caller's goroutine, where a server can recover from it.
func together[T any](ctx context.Context, workers int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	var bug atomic.Value
	for _, item := range items {
		group.Go(func() error {
			defer func() {
				if v := recover(); v != nil {
					bug.Store(fmt.Sprintf("%v\n%s", v, debug.Stack()))
				}
			}()
			return work(ctx, item)
		})
	}
	err := group.Wait()
	if v := bug.Load(); v != nil {
		panic(v)
	}
	return err
}

// visit runs a step on the scope, if that exists.
func (m *member) visit(ctx context.Context, step jointStep) error {
	defer m.engine.scopes.MakeRoom()
	err := m.runStep(ctx, step)
	if _, again := errors.AsType[startAgain](err); again || err == nil {
		return err
	}
	err = m.failure(err)
	if m.engine.scopes.IsDamagedCopy(err) && m.use(func(open *registry.Scope) error { return open.Mend(ctx) }) == nil {
		return startAgain{error: err}
	}
	if e, ok := errors.AsType[*Error](err); ok && !strings.Contains(e.Message, "scope "+strconv.Quote(m.name)) {
		named := *e
		named.Message = fmt.Sprintf("%s (scope %q)", e.Message, m.name)
		return &named
	}
	return err
}

func (m *member) runStep(ctx context.Context, step jointStep) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.snap != nil {
		return step(ctx, m, m.snap)
	}
	snap, err := m.snapshot(ctx)
	if snap == nil {
		if err == nil && m.pins != nil {
			return m.changed()
		}
		return err
	}
	if m.keeps {
		m.snap = snap
	} else {
		defer snap.release()
	}
	if err := m.unlock(snap); err != nil {
		return err
	}
	if pins := pinsOf(snap); m.pins == nil {
		m.pins = pins
	} else if pins.wording != m.pins.wording || pins.key != m.pins.key || !pins.sameSpace(m.pins) {
		return m.changed()
	}
	return step(ctx, m, snap)
}

// differInWording names two scopes whose terms cannot be compared.
func differInWording(members []*member) error {
	a := members[0]
	b := members[slices.IndexFunc(members, func(m *member) bool { return m.pins.wording != a.pins.wording })]
	return invalid("scopes", `differ in language: %q has %q and %q has %q; search them apart or with mode "semantic", or change one with "searchd reindex"`,
		a.name, a.pins.wording.language, b.name, b.pins.wording.language)
}

// differInSpace refuses a semantic leg that could run in only some of the scopes.
func differInSpace(members []*member, q *Query) error {
	a := members[0]
	for _, b := range members[1:] {
		same := a.pins.sameSpace(b.pins) || a.pins.embedder == "" && b.pins.embedder == ""
		if q.Vector != nil {
			same = a.pins.space.Equal(b.pins.space)
		}
		if !same {
			return invalid("scopes", `differ in space: %q has %s, and %q has %s; search them apart or with mode "lexical", or change one with "searchd reindex"`,
				a.name, a.pins.describeSpace(), b.name, b.pins.describeSpace())
		}
	}
	return nil
}
