package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"searchd/core/internal/query"
)

// A Part is those scopes of a JointQuery that one engine is to search.
type Part struct {
	Scopes []string
	// Ask has an engine run SearchStep with these arguments, and returns its Reply. It is
	// called two or three times an attempt, and need not reach the same engine each time.
	// Note that JSON leaves out the query's Within.
	Ask func(ctx context.Context, q JointQuery, step []byte) (reply []byte, err error)
}

// SearchParts is Search for scopes that other engines hold. Each of the query's
// scopes must be in one part. It opens none itself, and fails if any part does.
//
// No engine keeps anything between steps. So a write that falls between them is
// searched, but by the statistics from before it.
func (e *Engine) SearchParts(ctx context.Context, q JointQuery, parts []Part) (JointAnswer, error) {
	checked := q
	where, err := checked.checkJoint()
	if err != nil {
		return JointAnswer{}, err
	}
	return persevere(func() (JointAnswer, error) {
		s := &spread{joint: e.newJoint(checked, where), asked: q.Query}
		if err := s.divide(parts); err != nil {
			return JointAnswer{}, err
		}
		return s.search(ctx)
	})
}

// A spread is a joint whose members are visited by other engines.
type spread struct {
	*joint
	// asked is the query as it came, which each part checks for itself.
	asked  Query
	shares []share
}

// A share is some members of one Part.
type share struct {
	part    *Part
	members []*member
}

func (s *spread) divide(parts []Part) error {
	left := make(map[string]*member, len(s.members))
	for _, m := range s.members {
		left[m.name] = m
	}
	for i := range parts {
		sh := share{part: &parts[i]}
		for _, name := range parts[i].Scopes {
			if left[name] == nil {
				return invalid(fmt.Sprintf("parts[%d]", i), "names %q, which is in an earlier part or not in the query", name)
			}
			sh.members = append(sh.members, left[name])
			delete(left, name)
		}
		s.shares = append(s.shares, sh)
	}
	if len(left) > 0 {
		return invalid("parts", "leave out %d of the query's scopes; put each in one part", len(left))
	}
	return nil
}

func (s *spread) search(ctx context.Context) (JointAnswer, error) {
	if err := s.askAll(ctx, surveyStep, s.members, s.takeSurvey); err != nil {
		return JointAnswer{}, err
	}
	embedder, err := s.settle()
	if err == nil && embedder != nil {
		err = s.askAll(ctx, embedStep, []*member{embedder}, s.takeVector)
	}
	if err != nil {
		return JointAnswer{}, err
	}
	if existing := s.existing(); len(existing) > 0 {
		s.merger = query.NewMerger(*s.request(existing[0], &snapshot{}))
		if err := s.askAll(ctx, rankStep, existing, s.takeRanking); err != nil {
			return JointAnswer{}, err
		}
	}
	return s.answer(ctx)
}

// askAll sends a step to the parts that hold some members, all at once. A refusal that
// lists unavailable scopes waits for the others, so that the error lists them all.
func (s *spread) askAll(ctx context.Context, kind stepKind, members []*member, take func([]*member, *stepReply) error) error {
	wanted := make(map[*member]bool, len(members))
	for _, m := range members {
		wanted[m] = true
	}
	var shares []share
	for _, sh := range s.shares {
		if sh.members = slices.DeleteFunc(slices.Clone(sh.members), func(m *member) bool { return !wanted[m] }); len(sh.members) > 0 {
			shares = append(shares, sh)
		}
	}
	var mu sync.Mutex
	var refusals []*Error
	err := together(ctx, len(shares), shares, func(ctx context.Context, sh share) error {
		reply, err := s.ask(ctx, kind, sh)
		mu.Lock()
		defer mu.Unlock()
		if e, ok := errors.AsType[*Error](err); ok && len(e.Scopes) > 0 {
			refusals = append(refusals, e)
			return nil
		} else if err != nil {
			return err
		}
		return take(sh.members, reply)
	})
	if err != nil || len(refusals) == 0 {
		return err
	}
	return joinRefusals(refusals)
}

func joinRefusals(refusals []*Error) error {
	slices.SortFunc(refusals, func(a, b *Error) int { return strings.Compare(a.Scopes[0], b.Scopes[0]) })
	all := *refusals[0]
	for _, e := range refusals[1:] {
		all.Message, all.Scopes = all.Message+". Also, "+e.Message, slices.Concat(all.Scopes, e.Scopes)
	}
	return &all
}

func (s *spread) ask(ctx context.Context, kind stepKind, sh share) (*stepReply, error) {
	q := JointQuery{Query: s.asked}
	step := stepRequest{
		Format: stepFormat, Kind: kind, Statistics: s.statistics, Vector: s.vector,
		Weights: s.settings.Weights, K1: s.settings.K1, B: s.settings.B,
	}
	for _, m := range sh.members {
		q.Scopes, step.Pins = append(q.Scopes, m.name), append(step.Pins, m.pins.form())
	}
	sent, err := encodeStep(step)
	if err != nil {
		return nil, err
	}
	received, err := sh.part.Ask(ctx, q, sent)
	if err != nil {
		return nil, err
	}
	reply, err := decodeStep[stepReply](received)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(q.Scopes, reply.Changed); i >= 0 {
		return nil, sh.members[i].changed()
	}
	if len(reply.Scopes) != len(sh.members) {
		return nil, errForeign()
	}
	return reply, nil
}

func (s *spread) takeSurvey(members []*member, reply *stepReply) error {
	counted := map[string]bool{}
	for i, m := range members {
		if m.pins = reply.Scopes[i].Pins.pins(); m.pins == nil || counted[m.pins.wording.language] {
			continue
		}
		census := reply.Censuses[m.pins.wording.language]
		if census == nil || !census.Sound() {
			return errForeign()
		}
		if err := s.count(m.pins.wording, *census); err != nil {
			return err
		}
		counted[m.pins.wording.language] = true
	}
	return nil
}

func (s *spread) takeVector(_ []*member, reply *stepReply) error {
	s.vector = reply.Vector
	return nil
}

func (s *spread) takeRanking(members []*member, reply *stepReply) error {
	if len(reply.Hits) != len(reply.Standing.Picks) {
		return errForeign()
	}
	asked := make(map[string]bool, len(members))
	for i, m := range members {
		m.searched.Version, m.searched.IndexedThrough = reply.Scopes[i].Version, reply.Scopes[i].IndexedThrough
		m.searched.Mark = Mark{Position: or(m.searched.IndexedThrough, 0), State: string(reply.Scopes[i].MarkState)}
		asked[m.name] = true
	}
	for i, pick := range reply.Standing.Picks {
		if pick == nil || !asked[pick.Scope] {
			return errForeign()
		}
		pick.Fetched = reply.Hits[i].hit()
	}
	return foreign(s.merger.Join(reply.Standing))
}
