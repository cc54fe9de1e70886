package wire

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

// NodeState is what a node of a cluster tells the others of itself.
type NodeState struct {
	Storage bool     `json:"storage" doc:"Its last question to the storage was answered."`
	Aside   bool     `json:"aside" doc:"It wants no requests, since it is cut off from storage that others reach."`
	Uses    []string `json:"uses" doc:"The nodes to which it may send requests, or has some in flight."`
}

// A Step is one step of a search that spans nodes.
type Step[Query any] struct {
	Query Query  `json:"query" check:"required"`
	Step  []byte `json:"step" check:"required"`
}

// StepReply answers a Step.
type StepReply struct {
	Reply []byte `json:"reply"`
}

// decodeStep reads the query strictly, but skips other keys that it does not know,
// since another node may be newer.
func decodeStep(body []byte, step *Step[core.JointQuery]) error {
	var raw Step[jsontext.Value]
	if json.Unmarshal(body, &raw) != nil {
		return Errorf(core.ErrInvalid, "body: is no step of a search; run the same version on every node")
	}
	if err := DecodeInto(raw.Query, &step.Query); err != nil {
		return err
	}
	step.Step = raw.Step
	return nil
}

// WithinHeader carries a caller's forced filter from one node to another.
const WithinHeader = "Searchd-Within"

// maxWithin is the longest value of WithinHeader: three quarters of the limit on all of a request's headers.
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

// DecodeWithin reads the value of WithinHeader. It never returns a nil filter without an error.
func DecodeWithin(value []byte) (core.Filter, error) {
	if text, err := base64.StdEncoding.AppendDecode(nil, value); err == nil {
		if f, err := Decode[core.Filter](text); err == nil && f != nil {
			return f, nil
		}
	}
	return nil, Errorf(core.ErrInvalid, "%s: must be a filter in base64; run the same version on every node", WithinHeader)
}
