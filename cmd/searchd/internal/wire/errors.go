package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
	"searchd/internal/limits"
)

// The kinds of error that only HTTP has.
const (
	// ErrUnauthorized is a missing or wrong token.
	ErrUnauthorized core.Code = "unauthorized"
	// ErrForbidden is a valid key or token that may not do what it asks.
	ErrForbidden core.Code = "forbidden"
	// ErrTooLarge is a body of more than limits.Body bytes.
	ErrTooLarge core.Code = "too_large"
	// ErrEngine is a fault in the server, whose detail is in its log alone.
	ErrEngine core.Code = "engine"
)

// An errorBody is the JSON form of a core.Error. For the codes that always have the key
// "current", Current points to a pointer, so that nil is written as null and not left out.
type errorBody[Current any] struct {
	Code    core.Code `json:"error"`
	Message string    `json:"message"`
	Current Current   `json:"current,omitzero"`
	Hashes  []string  `json:"hashes,omitzero"`
	Reason  string    `json:"reason,omitzero"`
	Scopes  []string  `json:"scopes,omitzero"`
}

func newErrorBody(e *core.Error) errorBody[any] {
	body := errorBody[any]{Code: e.Code, Message: e.Message, Hashes: e.Hashes, Reason: e.Reason, Scopes: e.Scopes}
	switch e.Code {
	case core.ErrConflict:
		body.Current = &e.Revision
	case core.ErrSpaceChanged:
		body.Current = &e.Space
	}
	return body
}

// DecodeError reads the body of a refusal. It returns nil for one that did not
// come from searchd, such as a proxy's page.
func DecodeError(body []byte) *core.Error {
	var parsed errorBody[jsontext.Value]
	if json.Unmarshal(body, &parsed) != nil || parsed.Code == "" || parsed.Message == "" {
		return nil
	}
	e := &core.Error{Code: parsed.Code, Message: parsed.Message, Hashes: parsed.Hashes, Reason: parsed.Reason, Scopes: parsed.Scopes}
	var err error
	switch {
	case parsed.Current == nil:
	case e.Code == core.ErrConflict:
		err = json.Unmarshal(parsed.Current, &e.Revision)
	case e.Code == core.ErrSpaceChanged:
		err = json.Unmarshal(parsed.Current, &e.Space)
	}
	if err != nil {
		return nil
	}
	return e
}

// TooLarge refuses a body of more than limits.Body bytes.
func TooLarge() *core.Error {
	return Errorf(ErrTooLarge, "body: is over the limit of %d MiB; split the request", limits.Body>>20)
}
