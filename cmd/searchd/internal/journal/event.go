package journal

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// Type is the kind of an event.
type Type string

// The types of event.
const (
	Begin      Type = "begin"
	TurnStart  Type = "turn_start"
	Message    Type = "message"
	TurnCommit Type = "turn_commit"
	TurnAbort  Type = "turn_abort"
	Excise     Type = "excise"
	Destroy    Type = "destroy"
	Remove     Type = "remove"
)

// Event is one decoded record. Only the members that its type uses are set.
type Event struct {
	Type        Type
	Incarnation string // of a begin
	Turn        string // empty in a message that commits by itself
	ID          string // of a message or an excise
	Text        string
	At          string
	Fields      core.Fields
}

// ErrUndecodable marks every error of Decode.
var ErrUndecodable = errors.New("undecodable event")

// Decode reads an event. It ignores keys that the type does not use, since a
// journal has other readers, and leaves the limits on a source to the engine.
// Its errors quote no value, so that they can be logged.
func Decode(data []byte) (Event, error) {
	var m members
	if err := json.Unmarshal(data, &m.values); err != nil || m.values == nil {
		return Event{}, fmt.Errorf("%w: it must be one JSON object in UTF-8, with no key twice", ErrUndecodable)
	}
	e := Event{Type: Type(m.required("type"))}
	switch e.Type {
	case Begin:
		e.Incarnation = m.optional("incarnation")
	case TurnStart, TurnCommit, TurnAbort:
		e.Turn = m.required("turn")
	case Message:
		e.Turn, e.ID, e.Text, e.At = m.optional("turn"), m.required("id"), m.optional("text"), m.optional("at")
		if absent(m.values["text"]) {
			m.fail(`"text" is required`)
		}
		e.Fields = m.fields()
	case Excise:
		e.ID = m.required("id")
	case Destroy, Remove:
	default:
		m.fail(`"type" must be begin, turn_start, message, turn_commit, turn_abort, excise, destroy or remove`)
	}
	if m.err != nil {
		return Event{}, m.err
	}
	return e, nil
}

// members reads an object's values, and keeps the first error.
type members struct {
	values map[string]jsontext.Value
	err    error
}

func absent(v jsontext.Value) bool { return len(v) == 0 || v.Kind() == 'n' }

func (m *members) fail(why string) {
	if m.err == nil {
		m.err = fmt.Errorf("%w: %s", ErrUndecodable, why)
	}
}

func (m *members) optional(key string) (s string) {
	if v := m.values[key]; !absent(v) && json.Unmarshal(v, &s) != nil {
		m.fail(strconv.Quote(key) + " must be a string")
	}
	return s
}

func (m *members) required(key string) string {
	s := m.optional(key)
	if s == "" {
		m.fail(strconv.Quote(key) + " is required, and must not be empty")
	}
	return s
}

func (m *members) fields() core.Fields {
	var values map[string]jsontext.Value
	if v := m.values["fields"]; !absent(v) && json.Unmarshal(v, &values) != nil {
		m.fail(`"fields" must be an object`)
	}
	if len(values) == 0 {
		return nil
	}
	fields := core.Fields{}
	for name, v := range values {
		var items []jsontext.Value
		switch {
		case absent(v):
		case v.Kind() == '[' && json.Unmarshal(v, &items) == nil:
			list := make([]any, len(items))
			for i, item := range items {
				list[i] = m.scalar(item)
			}
			fields[name] = list
		default:
			fields[name] = m.scalar(v)
		}
	}
	return fields
}

// scalar tells an integer from a float by its spelling, as the HTTP API does.
func (m *members) scalar(v jsontext.Value) (value any) {
	var err error
	switch kind := v.Kind(); {
	case kind == '0' && !bytes.ContainsAny(v, ".eE"):
		value, err = strconv.ParseInt(string(v), 10, 64)
	case kind == '0':
		value, err = strconv.ParseFloat(string(v), 64)
	case kind == '"' || kind == 't' || kind == 'f':
		err = json.Unmarshal(v, &value)
	}
	if err != nil || value == nil {
		m.fail(`each of "fields" must be a string, a 64-bit number, a boolean or an array of those`)
	}
	return value
}

// StartsAfresh reports whether a record makes all before it irrelevant, so that
// a partition may start with it although retention has removed older events.
func StartsAfresh(data []byte) bool {
	e, err := Decode(data)
	return err == nil && (e.Type == Begin || e.Type == Remove || e.Type == Destroy)
}
