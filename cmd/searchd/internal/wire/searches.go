package wire

import (
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
)

// Searches is a request of several searches, each with an outcome of its own.
type Searches struct {
	Searches []Search `json:"searches" check:"required,nonempty" schema:"maxItems=Searches"`
}

// A Search is a query of one scope, or of several as one.
type Search struct {
	Scope  string   `json:"scope,omitzero" check:"required,unless=scopes,nonempty"`
	Ref    string   `json:"ref,omitzero" check:"nonempty" doc:"A branch or a tag of scope. By default main."`
	Scopes []string `json:"scopes,omitzero" schema:"minItems=1,maxItems=JointScopes,items.is=ScopeName" doc:"In place of scope: several, to be searched as one."`
	core.Query
	// Malformed, if set, is all there is: it says why the search could not be decoded.
	Malformed error `json:"-"`
}

// search reads one of several by a reader of its own, so that a mistake in it fails no other.
func (r *reader) search(s *Search) {
	if r.path[len(r.path)-1].index >= limits.Searches {
		r.fail("is past the limit of %d searches; split the request", limits.Searches)
	}
	if !r.expect('{', "an object") {
		return
	}
	body := r.raw()
	if r.err != nil {
		return
	}
	err := read(body, r.room, func(own *reader) {
		own.decoded, own.asked = r.decoded, r.asked
		own.object(reflect.ValueOf(s).Elem())
		r.decoded, r.asked = own.decoded, own.asked
	})
	if errors.Is(err, core.ErrInvalid) {
		*s = Search{Malformed: err}
	} else {
		r.err = err
	}
}

// Answers has the outcome of each of some Searches, in their order.
type Answers struct {
	Answers []Outcome `json:"answers"`
}

// An Outcome has one of its fields set, and is that one in JSON.
type Outcome struct {
	Answer *core.Answer
	Joint  *core.JointAnswer
	Error  *core.Error
}

// AppendOutcome appends what Marshal gives for the field that is set.
func AppendOutcome(b []byte, o Outcome) ([]byte, error) {
	switch {
	case o.Error != nil:
		return Append(b, o.Error)
	case o.Joint != nil:
		return Append(b, o.Joint)
	}
	return AppendAnswer(b, o.Answer), nil
}

// UnmarshalJSONFrom tells the three apart by their keys.
func (o *Outcome) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	body, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if o.Error = DecodeError(body); o.Error != nil {
		return nil
	}
	var keys struct {
		Scopes jsontext.Value `json:"scopes"`
	}
	if err := json.Unmarshal(body, &keys); err != nil {
		return err
	}
	if keys.Scopes != nil {
		return Unmarshal(body, &o.Joint)
	}
	return Unmarshal(body, &o.Answer)
}
