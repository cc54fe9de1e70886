package search

import (
	"encoding/json"
	"errors"
	"slices"

	"searchd/core/internal/fault"
	"searchd/core/internal/lexical"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// stepFormat rises with any change to these messages, to the values of package query
// in them, or to the scale of scores.
const stepFormat = 4

type header struct{ Format int }

func (h header) format() int { return h.Format }

type stepKind string

const (
	sampleStep stepKind = "sample"
	surveyStep stepKind = "survey"
	embedStep  stepKind = "embed"
	rankStep   stepKind = "rank"
)

// A stepRequest carries what the earlier steps of a search have found. The query travels
// beside it, as the caller sent it.
type stepRequest struct {
	header
	Kind stepKind
	// Pins has what the survey found of each of the step's scopes.
	Pins         []scopePins
	Params       lexical.Params
	FieldWeights map[string]float64 `json:",omitzero"`
	Statistics   *query.Statistics  `json:",omitzero"`
	// Synonyms are the groups that the query touches, and replace those of the engine that is asked.
	Synonyms [][]string `json:",omitzero"`
	// Now is the time that every scope's boosts go by.
	Now float64 `json:",omitzero"`
	// Settings is set if the step has the search's first scope. It is the stamp that the search was planned with.
	Settings *uint64 `json:",omitzero"`
	// Sample is set if the search is for an example. It stands in for the query's text and vector.
	Sample *query.Sample `json:",omitzero"`
	// Vector is set if the embed step made one.
	Vector []float32 `json:",omitzero"`
}

type stepReply struct {
	header
	// Changed, if set, is all there is: it names a scope that the survey no longer fits.
	Changed string `json:",omitzero"`
	Pins    []scopePins
	States  []State
	// Settings are those of the first scope, if the survey has found others than were asked about.
	Settings *writer.Settings `json:",omitzero"`
	Samples  []*query.Sample  `json:",omitzero"`
	// Counts is by scopePins.rules.
	Counts  map[string]*query.TermCounts `json:",omitzero"`
	Vector  []float32                    `json:",omitzero"`
	Ranking rankingMessage               `json:",omitzero"`
}

func encode(message any) ([]byte, error) { return json.Marshal(message) }

func decode[T interface{ format() int }](encoded []byte) (*T, error) {
	var message T
	if json.Unmarshal(encoded, &message) != nil || message.format() != stepFormat {
		return nil, errMixedVersions()
	}
	return &message, nil
}

func errMixedVersions() error {
	return fault.Unavailable("mixed_versions", "the nodes that hold these scopes do not understand each other's steps of a search: run the same version on all of them")
}

// mixedVersions explains query.ErrOtherRequest, and passes on any other error.
func mixedVersions(err error) error {
	if errors.Is(err, query.ErrOtherRequest) {
		return errMixedVersions()
	}
	return err
}

// valid reports whether Remote could have sent the step with this request.
func (s *stepRequest) valid(r *Request) bool {
	p := s.Params
	if len(s.Pins) != len(r.Scopes) || min(slices.Min(p.Weights[:]), p.K1, p.B) < 0 || p.B > 1 || s.Statistics != nil && !s.Statistics.Valid() {
		return false
	}
	for _, weight := range s.FieldWeights {
		if weight < 0 {
			return false
		}
	}
	if !validSynonyms(s.Synonyms) || (s.Sample == nil) != (r.Like == nil) || len(r.Text) > limits.Query || s.Kind == sampleStep && r.Like == nil {
		return false
	}
	vector := s.Vector
	if vector == nil && r.Semantic {
		vector = r.Vector
	}
	return s.Kind == sampleStep || s.Kind == surveyStep || !slices.ContainsFunc(s.Pins, func(pins scopePins) bool {
		return !pins.Exists || vector != nil && !pins.awaitsModel() && (pins.Space == nil || pins.Space.Dimensions != len(vector)) ||
			s.Kind == embedStep && (pins.Embedder == "" || pins.awaitsModel())
	})
}

// A rankingMessage is a query.Ranking in a form that JSON keeps whole.
type rankingMessage struct {
	Legs [rank.Legs][]candidateMessage
	query.Summary
	Facets [][]keyCount
}

type candidateMessage struct {
	query.Candidate
	Fields map[string]fieldValue `json:",omitzero"`
}

// A keyCount holds a facet's key as bytes, since it need not be UTF-8.
type keyCount struct {
	Key   []byte
	Count int
}

func encodeRanking(legs [rank.Legs][]*query.Candidate, summary query.Summary) rankingMessage {
	m := rankingMessage{Summary: summary, Facets: make([][]keyCount, len(summary.Facets))}
	for leg, candidates := range legs {
		for _, c := range candidates {
			message := candidateMessage{Candidate: *c}
			if c.Content != nil {
				message.Fields = mapValues(c.Content.Fields, encodeValue)
			}
			m.Legs[leg] = append(m.Legs[leg], message)
		}
	}
	for i, counts := range summary.Facets {
		for k := range counts.All() {
			m.Facets[i] = append(m.Facets[i], keyCount{[]byte(k.Key), k.Count})
		}
	}
	return m
}

// decode reports whether the ranking can answer the request. Its candidates name their
// scopes by their places in the step, which scopes maps to those in the request.
func (m *rankingMessage) decode(r *Request, scopes []int) (_ *query.Ranking, ok bool) {
	ranking := &query.Ranking{Summary: m.Summary}
	for leg, messages := range m.Legs {
		for _, message := range messages {
			c := message.Candidate
			if c.Scope < 0 || int(c.Scope) >= len(scopes) || int(c.Leg) != leg || c.Content == nil && (r.Read.Stored || r.Read.Explain) {
				return nil, false
			}
			if r.Boost != nil && c.Boost <= 0 {
				return nil, false
			}
			c.Scope = int32(scopes[c.Scope])
			if c.Content != nil {
				c.Content.Fields = mapValues(message.Fields, fieldValue.decode)
			}
			ranking.Legs[leg] = append(ranking.Legs[leg], c)
		}
	}
	for _, keys := range m.Facets {
		counts := mapItems(keys, func(k keyCount) query.KeyCount { return query.KeyCount{Key: string(k.Key), Count: k.Count} })
		ranking.Facets = append(ranking.Facets, query.FacetCounts{Keys: counts})
	}
	fits := func(counts []int, asked query.Ranges) bool { return len(counts) == len(asked.Bounds)+1 }
	return ranking, len(m.Facets) == len(r.Facets) && len(m.Stats) == len(r.Stats) && slices.EqualFunc(m.Ranges, r.Ranges, fits)
}

// A fieldValue keeps what JSON would lose of a field: whether a number is an integer. One
// of its members is set.
type fieldValue struct {
	Int   *int64       `json:",omitzero"`
	List  []fieldValue `json:",omitzero"`
	Other any          `json:",omitzero"`
}

func encodeValue(value any) fieldValue {
	switch v := value.(type) {
	case int64:
		return fieldValue{Int: &v}
	case []any:
		return fieldValue{List: mapItems(v, encodeValue)}
	}
	return fieldValue{Other: value}
}

func (v fieldValue) decode() any {
	switch {
	case v.Int != nil:
		return *v.Int
	case v.List != nil:
		return mapItems(v.List, fieldValue.decode)
	}
	return v.Other
}

func mapItems[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func mapValues[From, To any](fields map[string]From, convert func(From) To) map[string]To {
	if fields == nil {
		return nil
	}
	converted := make(map[string]To, len(fields))
	for name, value := range fields {
		converted[name] = convert(value)
	}
	return converted
}
