package core

import (
	"encoding/json"
	"errors"
	"slices"

	"searchd/core/internal/query"
)

// stepFormat rises with any change to these messages, to the values of package query
// in them, or to the scale of scores.
const stepFormat = 1

type stepKind string

const (
	surveyStep stepKind = "survey"
	embedStep  stepKind = "embed"
	rankStep   stepKind = "rank"
)

// A stepRequest carries what the earlier steps of SearchParts have settled.
type stepRequest struct {
	Format int
	Kind   stepKind
	// Pins has what the survey found of each of the query's scopes.
	Pins       []*pinsForm
	Weights    FieldWeights
	K1, B      float64
	Statistics *query.Statistics `json:",omitzero"`
	Vector     []float32         `json:",omitzero"`
}

type stepReply struct {
	Format int
	// Changed, if set, is all there is: it names a scope that the survey no longer fits.
	Changed string `json:",omitzero"`
	Scopes  []scopeForm
	// Censuses is by language.
	Censuses map[string]*query.Census `json:",omitzero"`
	Vector   []float32                `json:",omitzero"`
	Standing query.Standing           `json:",omitzero"`
	// Hits has one for each of Standing's picks.
	Hits []hitForm `json:",omitzero"`
}

func encodeStep(message any) ([]byte, error) { return json.Marshal(message) }

func (r stepRequest) format() int { return r.Format }
func (r stepReply) format() int   { return r.Format }

func decodeStep[T interface{ format() int }](encoded []byte) (*T, error) {
	var message T
	if json.Unmarshal(encoded, &message) != nil || message.format() != stepFormat {
		return nil, errForeign()
	}
	return &message, nil
}

func errForeign() error {
	e := errorf(ErrUnavailable, "the nodes that hold these scopes do not understand each other's steps of a search: run the same version on all of them")
	e.Reason = "mixed_versions"
	return e
}

// foreign explains query.ErrForeign, and passes on any other error.
func foreign(err error) error {
	if errors.Is(err, query.ErrForeign) {
		return errForeign()
	}
	return err
}

// sound reports whether SearchParts could have sent the step with so many scopes.
func (r *stepRequest) sound(scopes int) bool {
	w := r.Weights
	if len(r.Pins) != scopes || min(w.Title, w.Heading, w.Context, w.Body, r.K1, r.B) < 0 || r.B > 1 || r.Statistics != nil && !r.Statistics.Sound() {
		return false
	}
	return !slices.ContainsFunc(r.Pins, func(p *pinsForm) bool {
		if p == nil {
			return r.Kind != surveyStep
		}
		return r.Vector != nil && (p.Space == nil || checkVector("", r.Vector, p.Space.Dimensions) != nil)
	})
}

type scopeForm struct {
	Pins           *pinsForm `json:",omitzero"`
	Version        uint64    `json:",omitzero"`
	IndexedThrough *uint64   `json:",omitzero"`
	MarkState      []byte    `json:",omitempty"`
}

// A pinsForm is nil for a scope that does not exist.
type pinsForm struct {
	Language string
	Space    *Space `json:",omitzero"`
	Embedder string `json:",omitzero"`
	Key      []byte `json:",omitempty"`
}

func (p *jointPins) form() *pinsForm {
	if p == nil {
		return nil
	}
	return &pinsForm{p.wording.language, p.space, p.embedder, []byte(p.key)}
}

func (p *pinsForm) pins() *jointPins {
	if p == nil {
		return nil
	}
	return &jointPins{wording{p.Language}, p.Space, p.Embedder, string(p.Key)}
}

// A hitForm keeps what a Hit's own JSON would lose: the spelling of a location, and
// whether a field's number is an integer.
type hitForm struct {
	Hit      Hit
	Location []byte               `json:",omitzero"`
	Fields   map[string]valueForm `json:",omitzero"`
}

func formOfHit(hit *Hit) hitForm {
	form := hitForm{Hit: *hit, Location: hit.Location}
	form.Hit.Location, form.Hit.Fields = nil, nil
	if hit.Fields != nil {
		form.Fields = make(map[string]valueForm, len(hit.Fields))
	}
	for name, value := range hit.Fields {
		form.Fields[name] = formOfValue(value)
	}
	return form
}

func (form *hitForm) hit() *Hit {
	hit := &form.Hit
	hit.Location, hit.Fields = form.Location, nil
	if form.Fields != nil {
		hit.Fields = make(Fields, len(form.Fields))
	}
	for name, value := range form.Fields {
		hit.Fields[name] = value.value()
	}
	return hit
}

// A valueForm has one of its parts.
type valueForm struct {
	Int   *int64      `json:",omitzero"`
	List  []valueForm `json:",omitzero"`
	Other any         `json:",omitzero"`
}

func formOfValue(value any) valueForm {
	switch v := value.(type) {
	case int64:
		return valueForm{Int: &v}
	case []any:
		list := make([]valueForm, len(v))
		for i, item := range v {
			list[i] = formOfValue(item)
		}
		return valueForm{List: list}
	}
	return valueForm{Other: value}
}

func (form valueForm) value() any {
	switch {
	case form.Int != nil:
		return *form.Int
	case form.List != nil:
		list := make([]any, len(form.List))
		for i, item := range form.List {
			list[i] = item.value()
		}
		return list
	}
	return form.Other
}
