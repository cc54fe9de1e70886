package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"searchd/core/internal/search"
)

// part returns a Part that the fixture's engine answers for.
func (r *fixture) part(scopes ...string) Part {
	return Part{Scopes: scopes, Ask: func(ctx context.Context, q JointQuery, step []byte) ([]byte, error) {
		result, err := r.engine.SearchStep(ctx, q, step)
		return result.Reply, err
	}}
}

// before runs act ahead of each step of one kind, which its error then fails.
func (p Part) before(kind string, act func() error) Part {
	return Part{Scopes: p.Scopes, Ask: func(ctx context.Context, q JointQuery, step []byte) ([]byte, error) {
		if bytes.Contains(step, []byte(`"Kind":"`+kind+`"`)) {
			if err := act(); err != nil {
				return nil, err
			}
		}
		return p.Ask(ctx, q, step)
	}}
}

func (r *fixture) inParts(q Query, parts ...Part) (JointAnswer, error) {
	joint := JointQuery{Query: q}
	for _, part := range parts {
		joint.Scopes = append(joint.Scopes, part.Scopes...)
	}
	return r.engine.SearchParts(r.ctx, joint, parts)
}

func TestSearchInPartsEqualsOneScopeThatHoldsEverything(t *testing.T) {
	equalsOneScope(t, 4, func(r *fixture, random *rand.Rand, q JointQuery) (JointAnswer, error) {
		parts := []Part{r.part(), r.part(), r.part()}
		for _, name := range q.Scopes {
			part := &parts[random.IntN(len(parts))]
			part.Scopes = append(part.Scopes, name)
		}
		return r.engine.SearchParts(r.ctx, q, parts)
	})
}

func TestAHitCrossesBetweenEnginesUnchanged(t *testing.T) {
	here, there := newFixture(t, tempStore(t), Options{}), newFixture(t, tempStore(t), Options{})
	long := "x" + strings.Repeat("é", 300)
	u := point("x", "tea <b> "+long, 1, 0)
	u.Fields = Fields{"big": int64(math.MaxInt64), "whole": 2.0, "no": false, "blank": "", "zero": 0.0, "mixed": []any{int64(0), 1.0, "a"}}
	u.Sections[0].Location = json.RawMessage(`{"a": "<", "n": 1.0}`)
	there.commit(Batch{Ops: puts(u), Mark: &MarkMove{To: Mark{Position: 7, State: "\xff"}}})
	for _, text := range []string{"tea", long, "xé"} {
		q := Query{Q: text, Prefix: true, Include: includes, Facets: []string{"big", "mixed"}}
		got, err := here.inParts(q, there.part(there.name))
		here.must(err)
		want := there.jointly(q, there.name)
		got.TookUS = want.TookUS
		here.equal(len(got.Results), 1)
		here.equal(got, want)
	}
}

func TestPartsRankByTheSettingsOfTheEngineThatAsks(t *testing.T) {
	here := newFixture(t, tempStore(t), Options{})
	there := newFixture(t, tempStore(t), Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.K1, s.Weights.Body = 0.1, 9
		return s
	}})
	here.otherScope("a").put(point("x", "tea for tea", 1, 0))
	there.otherScope("b").put(point("x", "tea for tea", 1, 0))
	answer, err := here.inParts(Query{Q: "tea", Include: []Include{IncludeScores}}, here.part("a"), there.part("b"))
	here.must(err)
	here.equal(answer.Results[0].Scores, answer.Results[1].Scores)
}

func TestAQueryInPartsIsEmbeddedOnceAndRefusedIfTheyDiffer(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	r.otherScope("a").put(note("a", "1"))
	r.otherScope("b").put(note("b", "1"))
	r.otherScope("own").put(point("x", "tea", 1, 0))
	plugins.calls = nil
	answer, err := r.inParts(Query{Q: "tea"}, r.part("none"), r.part("a"), r.part("b"))
	r.must(err)
	r.equal(len(answer.Results), 2)
	r.equal(plugins.calls, [][]string{{"tea"}})
	_, err = r.inParts(Query{Q: "tea"}, r.part("a"), r.part("own"))
	r.equal(strings.Contains(r.refused(err, ErrInvalid).Message, "differ in space"), true)
}

func TestAPartThatFailsAtAnyStepFailsTheSearch(t *testing.T) {
	_, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	r.otherScope("a").put(note("tea", "1"))
	r.otherScope("b").put(note("tea", "1"))
	for _, kind := range []string{"survey", "embed", "rank"} {
		_, err := r.inParts(Query{Q: "tea"}, r.part("a").before(kind, func() error { return ErrStorage }), r.part("b"))
		r.equal(err, error(ErrStorage))
	}
}

func TestARefusalListsTheUnavailableScopesOfEveryPart(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	refusing := func(name string) Part {
		return r.part(name).before("survey", func() error { return &Error{Code: ErrUnavailable, Scopes: []string{name}} })
	}
	_, err := r.inParts(Query{Q: "tea"}, refusing("c"), r.part("b"), refusing("a"))
	r.equal(r.refused(err, ErrUnavailable).Scopes, []string{"a", "c"})
}

func TestASearchInPartsStartsAgainAfterAWriteThatItsStatisticsWouldMiss(t *testing.T) {
	r, q := newFixture(t, tempStore(t), Options{}), Query{Q: "w0 w1 w2 w3 w4 w5 w6 w7"}
	r.put(note("coffee", "1"))
	written := 0
	writing := func(until int) Part {
		return r.part(r.name).before("rank", func() error {
			if written < until {
				word := strings.Fields(q.Q)[written]
				r.put(note(word, "1"))
				written++
			}
			return nil
		})
	}
	answer, err := r.inParts(q, writing(search.MaxAttempts-1))
	r.must(err)
	r.equal(len(answer.Results), search.MaxAttempts-1)
	_, err = r.inParts(q, writing(written+search.MaxAttempts))
	r.refused(err, ErrBusy)
}

func TestPartsMustHoldEachScopeOnce(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	for _, parts := range [][]Part{{r.part("a")}, {r.part("a", "b"), r.part("b")}, {r.part("a", "b", "c")}} {
		_, err := r.engine.SearchParts(r.ctx, JointQuery{Scopes: []string{"a", "b"}, Query: Query{Q: "tea"}}, parts)
		r.refused(err, ErrInvalid)
	}
}

func TestAStepOfAnotherFormatIsRefused(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	_, err := r.inParts(Query{Q: "tea"}, Part{Scopes: []string{"a"}, Ask: func(ctx context.Context, q JointQuery, step []byte) ([]byte, error) {
		return r.part().Ask(ctx, q, bytes.Replace(step, []byte(`"Format":`), []byte(`"Format":9`), 1))
	}})
	r.equal(r.refused(err, ErrUnavailable).Reason, "mixed_versions")
}

// FuzzStepsOfASearchInParts puts other bytes in the place of one message of a search.
func FuzzStepsOfASearchInParts(f *testing.F) {
	_, options := newLinePlugins()
	r := newFixture(f, tempStore(f), options)
	u := note("kettle kettles settle tea", "1")
	u.Fields = Fields{"n": []any{1, "a"}}
	r.otherScope("a").put(u)
	r.otherScope("b").put(u)
	q := Query{Q: "ketle te", Typos: true, Prefix: true, Facets: []string{"n"}, Include: includes}
	searchThrough := func(pass func(n uint8, message []byte) []byte) error {
		var n uint8
		_, err := r.inParts(q, Part{Scopes: []string{"a"}, Ask: func(ctx context.Context, q JointQuery, step []byte) ([]byte, error) {
			n += 2
			reply, err := r.part().Ask(ctx, q, pass(n-2, step))
			return pass(n-1, reply), err
		}}, r.part("b"))
		return err
	}
	r.must(searchThrough(func(n uint8, message []byte) []byte {
		f.Add(n, message)
		for _, key := range []string{"Distance", "Completions", "Leg", "Scope", "Chunks"} {
			f.Add(n, bytes.ReplaceAll(message, []byte(key+`":`), []byte(key+`":-9,"_":`)))
		}
		for _, key := range []string{"Pins", "States", "Expansions", "StandIns", "Legs", "Facets", "Vector"} {
			f.Add(n, bytes.ReplaceAll(message, []byte(key+`":`), []byte(key+`":[null],"_":`)))
		}
		f.Add(n, bytes.ReplaceAll(message, []byte(`"Content":`), []byte(`"_":`)))
		return message
	}))
	f.Fuzz(func(t *testing.T, at uint8, other []byte) {
		err := searchThrough(func(n uint8, message []byte) []byte {
			if n == at {
				return other
			}
			return message
		})
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Fatalf("the error has no code: %v", err)
		}
	})
}
