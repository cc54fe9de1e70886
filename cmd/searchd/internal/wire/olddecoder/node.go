package olddecoder

import (
	"encoding/base64"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// NodeState is what a node of a cluster tells the others of itself.
type NodeState struct {
	// Storage says that its last question to the storage was answered.
	Storage bool `json:"storage"`
	// Aside says that it wants no requests, since it is cut off from storage that others reach.
	Aside bool `json:"aside"`
	// Uses names the nodes to which it may send requests, or has some in flight.
	Uses []string `json:"uses"`
}

// A Step is one step of a search that spans nodes.
type Step[Query any] struct {
	Query Query  `json:"query"`
	Step  []byte `json:"step"`
}

// StepReply answers a Step.
type StepReply struct {
	Reply []byte `json:"reply"`
}

// DecodeStep reads the body of a Step.
func DecodeStep(body []byte) (q core.JointQuery, step []byte, err error) {
	var form Step[jsontext.Value]
	if Unmarshal(body, &form) != nil {
		return q, nil, Errorf(core.ErrInvalid, "body: is no step of a search; run the same version on every node")
	}
	q, err = DecodeJointQuery(form.Query)
	return q, form.Step, err
}

// WithinHeader carries a caller's forced filter from one node to another.
const WithinHeader = "Searchd-Within"

// maxWithin leaves a quarter of a request's header to the rest of it.
const maxWithin = 12 << 10

// EncodeWithin returns the value of WithinHeader.
func EncodeWithin(f core.Filter) (string, error) {
	text, err := MarshalRequest(f)
	value := base64.StdEncoding.EncodeToString(text)
	if len(value) > maxWithin {
		return "", Errorf(ErrTooLarge, "the token's filter is over the %d KiB that can go to another node; shorten it", maxWithin>>10)
	}
	return value, err
}

// DecodeWithin never returns a nil filter without an error.
func DecodeWithin(value []byte) (core.Filter, error) {
	if text, err := base64.StdEncoding.AppendDecode(nil, value); err == nil {
		if f, err := DecodeFilter(text); err == nil && f != nil {
			return f, nil
		}
	}
	return nil, Errorf(core.ErrInvalid, "%s: must be a filter in base64; run the same version on every node", WithinHeader)
}
