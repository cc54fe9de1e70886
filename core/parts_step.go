package core

import (
	"context"
	"errors"

	"searchd/core/internal/query"
)

// A StepResult is one engine's work on a step of SearchParts.
type StepResult struct {
	// Reply is opaque, and goes back to the Part that asked.
	Reply []byte
	// Scopes has the state of each scope whose hits are in Reply.
	Scopes []Searched
}

// SearchStep does what a Part's Ask was given, on this engine's scopes. A step that an
// engine of another format made fails with ErrUnavailable, and the Reason "mixed_versions".
func (e *Engine) SearchStep(ctx context.Context, q JointQuery, step []byte) (StepResult, error) {
	where, err := q.checkJoint()
	if err != nil {
		return StepResult{}, err
	}
	request, err := decodeStep[stepRequest](step)
	if err != nil {
		return StepResult{}, err
	}
	if !request.sound(len(q.Scopes)) {
		return StepResult{}, errForeign()
	}
	var reply stepReply
	answer, err := persevere(func() (answer JointAnswer, err error) {
		j := e.newJoint(q, where)
		defer j.release()
		reply, err = j.step(ctx, request)
		// Only a new survey of every part helps after a change.
		if again, ok := errors.AsType[startAgain](err); ok && again.changed != "" {
			reply = stepReply{Changed: again.changed}
			return answer, nil
		}
		for _, m := range j.members {
			answer.Scopes = append(answer.Scopes, m.searched)
		}
		return answer, err
	})
	if err != nil {
		return StepResult{}, err
	}
	reply.Format = stepFormat
	encoded, err := encodeStep(reply)
	return StepResult{Reply: encoded, Scopes: answer.Scopes}, err
}

// step takes up a search where the earlier steps left it, and goes one further.
func (j *joint) step(ctx context.Context, r *stepRequest) (reply stepReply, err error) {
	j.settings.Weights, j.settings.K1, j.settings.B = r.Weights, r.K1, r.B
	j.statistics, j.vector = r.Statistics, r.Vector
	for i, m := range j.members {
		m.pins = r.Pins[i].pins()
	}
	switch r.Kind {
	case surveyStep:
		err = visitAll(ctx, j.members, j.survey)
		reply.Censuses = map[string]*query.Census{}
		for w, census := range j.censuses {
			reply.Censuses[w.language] = census
		}
	case embedStep:
		err = j.members[0].visit(ctx, j.embed)
		reply.Vector = j.vector
	case rankStep:
		reply.Standing, reply.Hits, err = j.rankAndFetch(ctx)
	default:
		err = errForeign()
	}
	for _, m := range j.members {
		reply.Scopes = append(reply.Scopes, scopeForm{m.pins.form(), m.searched.Version, m.searched.IndexedThrough, []byte(m.searched.Mark.State)})
	}
	return reply, err
}

// rankAndFetch reads every section that may yet be on the page, since a later step
// might find the scopes changed.
func (j *joint) rankAndFetch(ctx context.Context) (standing query.Standing, hits []hitForm, err error) {
	err = visitAll(ctx, j.members, func(ctx context.Context, m *member, snap *snapshot) error {
		if err := m.admit(snap, &j.q); err != nil {
			return err
		}
		return j.rank(ctx, m, snap)
	})
	if err != nil {
		return standing, nil, err
	}
	standing = j.merger.Standing()
	if err := j.fetchUnread(ctx, standing.Picks); err != nil {
		return standing, nil, err
	}
	for _, pick := range standing.Picks {
		hits = append(hits, formOfHit(pick.Fetched.(*Hit)))
	}
	return standing, hits, nil
}
