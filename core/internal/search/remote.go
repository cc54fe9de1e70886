package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/query"
	"searchd/core/internal/synonym"
)

// A Part is those scopes of a search that one other engine holds.
type Part struct {
	Scopes []string
	// Ask has that engine run Step on some of the scopes, and returns its reply.
	Ask func(ctx context.Context, scopes []string, step []byte) (reply []byte, err error)
}

// remote is the executor for scopes that other engines hold. They keep nothing between
// steps, so each sends the Content of every candidate that may yet be on the page.
type remote struct {
	d     *driver
	parts []Part
	// partOf has the index in parts of each scope.
	partOf []int
	// synonyms are the groups that every step carries, once a survey has shown which are needed.
	synonyms [][]string
}

func newRemote(d *driver, parts []Part) (*remote, error) {
	unplaced := make(map[string]int, len(d.Scopes))
	for scope, name := range d.Scopes {
		unplaced[name] = scope
	}
	r := &remote{d: d, parts: parts, partOf: make([]int, len(d.Scopes))}
	for i, part := range parts {
		for _, name := range part.Scopes {
			scope, ok := unplaced[name]
			if !ok {
				return nil, fault.Invalid(fmt.Sprintf("parts[%d]", i), "names %q, which is in an earlier part or not in the query", name)
			}
			r.partOf[scope] = i
			delete(unplaced, name)
		}
	}
	if len(unplaced) > 0 {
		return nil, fault.Invalid("parts", "leave out %d of the query's scopes; put each in one part", len(unplaced))
	}
	return r, nil
}

// survey asks again if the query has synonyms, since those depend on the languages that it finds.
func (r *remote) survey(ctx context.Context) error {
	if err := r.surveyOnce(ctx); err != nil {
		return err
	}
	if r.synonyms = r.d.touchedSynonyms(); r.synonyms == nil {
		return nil
	}
	r.d.counts = nil
	return r.surveyOnce(ctx)
}

func (r *remote) allScopes() []int {
	all := make([]int, len(r.partOf))
	for scope := range all {
		all[scope] = scope
	}
	return all
}

func (r *remote) surveyOnce(ctx context.Context) error {
	return r.askAll(ctx, surveyStep, r.allScopes(), func(scopes []int, reply *stepReply) error {
		if scopes[0] == 0 {
			r.d.settings = reply.Settings
		}
		counted := map[string]bool{}
		for i, scope := range scopes {
			pins := reply.Pins[i]
			r.d.scopes[scope] = pins
			if !pins.Exists || counted[pins.rules()] {
				continue
			}
			counted[pins.rules()] = true
			counts := reply.Counts[pins.rules()]
			if counts == nil || !counts.Valid() {
				return errMixedVersions()
			}
			if err := r.d.addCounts(pins.rules(), counts); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *remote) embed(ctx context.Context, scope int) ([]float32, error) {
	reply, err := r.ask(ctx, embedStep, []int{scope})
	if err != nil {
		return nil, err
	}
	return reply.Vector, nil
}

func (r *remote) rank(ctx context.Context) error {
	return r.askAll(ctx, rankStep, r.d.existing(), func(scopes []int, reply *stepReply) error {
		ranking, ok := reply.Ranking.decode(&r.d.Request, scopes)
		if !ok {
			return errMixedVersions()
		}
		for i, scope := range scopes {
			r.d.answer.States[scope] = reply.States[i]
		}
		r.d.merge(ranking)
		return nil
	})
}

func (*remote) identify(context.Context, []*query.Candidate) error { return nil }

func (*remote) fetch(context.Context, []*query.Candidate) error { return nil }

// askAll sends a step to the parts that hold some scopes, all at once, and gives take each
// reply in turn. A refusal that lists unavailable scopes waits for the others, so that the
// error lists them all.
func (r *remote) askAll(ctx context.Context, kind stepKind, scopes []int, take func(scopes []int, reply *stepReply) error) error {
	byPart := make([][]int, len(r.parts))
	for _, scope := range scopes {
		byPart[r.partOf[scope]] = append(byPart[r.partOf[scope]], scope)
	}
	byPart = slices.DeleteFunc(byPart, func(scopes []int) bool { return scopes == nil })
	var mu sync.Mutex
	var refusals []*fault.Error
	err := inParallel(ctx, len(r.parts), byPart, func(ctx context.Context, scopes []int) error {
		reply, err := r.ask(ctx, kind, scopes)
		mu.Lock()
		defer mu.Unlock()
		if e, ok := errors.AsType[*fault.Error](err); ok && e.Code == fault.ErrUnavailable && len(e.Scopes) > 0 {
			refusals = append(refusals, e)
			return nil
		} else if err != nil {
			return err
		}
		return take(scopes, reply)
	})
	if err != nil || len(refusals) == 0 {
		return err
	}
	return joinRefusals(refusals)
}

func joinRefusals(refusals []*fault.Error) error {
	slices.SortFunc(refusals, func(a, b *fault.Error) int { return strings.Compare(a.Scopes[0], b.Scopes[0]) })
	all := *refusals[0]
	for _, e := range refusals[1:] {
		all.Message, all.Scopes = all.Message+". Also, "+e.Message, slices.Concat(all.Scopes, e.Scopes)
	}
	return &all
}

// ask sends a step to the one part that holds all of some scopes.
func (r *remote) ask(ctx context.Context, kind stepKind, scopes []int) (*stepReply, error) {
	d := r.d
	step := stepRequest{header: header{stepFormat}, Kind: kind, Params: d.Params, FieldWeights: d.FieldWeights, Statistics: d.Statistics, Now: d.Now}
	if d.embedded {
		step.Vector = d.Vector
	}
	if d.Like != nil {
		step.Sample = &query.Sample{Words: d.Text, Vector: d.Vector}
	}
	step.Synonyms = r.synonyms
	if scopes[0] == 0 && !d.SettingsConfirmed {
		step.Settings = &d.SettingsStamp
	}
	var names []string
	for _, scope := range scopes {
		names, step.Pins = append(names, d.Scopes[scope]), append(step.Pins, d.scopes[scope])
	}
	sent, err := encode(step)
	if err != nil {
		return nil, err
	}
	received, err := r.parts[r.partOf[scopes[0]]].Ask(ctx, names, sent)
	if err != nil {
		return nil, err
	}
	reply, err := decode[stepReply](received)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(names, reply.Changed); i >= 0 {
		return nil, d.changed(scopes[i])
	}
	if len(reply.Pins) != len(scopes) || len(reply.States) != len(scopes) {
		return nil, errMixedVersions()
	}
	return reply, nil
}

// Step runs, on this engine's scopes, the step that a Part was asked for. It returns the
// reply, and the state of each scope whose hits are in it.
func Step(ctx context.Context, base handle.Scope, r *Request, step []byte) (encoded []byte, states []State, err error) {
	asked, err := decode[stepRequest](step)
	if err != nil {
		return nil, nil, err
	}
	if asked.Sample != nil {
		r.Text, r.Vector = asked.Sample.Words, asked.Sample.Vector
	}
	if !asked.valid(r) {
		return nil, nil, errMixedVersions()
	}
	err = withAttempts(r, func(d *driver) error {
		d.local.init(d, base)
		reply, err := d.step(ctx, asked)
		// After a write, only a new survey of every part helps.
		if restart, ok := errors.AsType[restartError](err); ok && restart.changed != "" {
			reply, err = stepReply{Changed: restart.changed}, nil
		}
		if err != nil {
			return err
		}
		reply.Format, states = stepFormat, slices.Clone(reply.States)
		encoded, err = encode(reply)
		return err
	})
	return encoded, states, err
}

// step takes up a search where the earlier steps left it, and goes one further.
func (d *driver) step(ctx context.Context, asked *stepRequest) (reply stepReply, err error) {
	copy(d.scopes, asked.Pins)
	d.Params, d.FieldWeights, d.Statistics, d.Now = asked.Params, asked.FieldWeights, asked.Statistics, asked.Now
	d.Synonyms = synonym.NewSet(asked.Synonyms)
	switch asked.Kind {
	case sampleStep:
		reply.Samples, err = d.local.sample(ctx)
	case surveyStep:
		err = d.local.survey(ctx)
		reply.Counts = d.counts
		if asked.Settings != nil && *asked.Settings != Stamp(d.settings) {
			reply.Settings = d.settings
		}
	case embedStep:
		reply.Vector, err = d.local.embed(ctx, 0)
	case rankStep:
		switch {
		case asked.Vector != nil:
			d.Vector, d.embedded = asked.Vector, true
		case !d.Semantic:
			d.Vector = nil
		}
		d.Depth = d.legDepth()
		if err = d.local.rank(ctx); err == nil {
			err = d.local.fetch(ctx, slices.Concat(d.legs[:]...))
		}
		reply.Ranking = encodeRanking(d.legs, d.summary)
	default:
		err = errMixedVersions()
	}
	reply.Pins, reply.States = d.scopes, d.answer.States
	return reply, err
}
