package wire

import (
	"searchd/core"
	"searchd/internal/limits"
)

// MaxLimit is the largest "limit" of a search or of a page of sources.
const MaxLimit = limits.Results

// These are Decode for one type each.
var (
	DecodeUpsert     = Decode[core.Upsert]
	DecodeDelete     = Decode[core.Delete]
	DecodeBatch      = Decode[core.Batch]
	DecodeQuery      = Decode[core.Query]
	DecodeJointQuery = Decode[core.JointQuery]
	DecodeCheck      = Decode[core.Check]
	DecodeNewRef     = Decode[core.NewRef]
	DecodePromote    = Decode[core.Promote]
	DecodeReindex    = Decode[core.Reindex]
	DecodeFilter     = Decode[core.Filter]
	DecodeBackup     = Decode[Backup]
	DecodeNewToken   = Decode[NewToken]
)

// DecodeHashes reads the body of a request for known hashes.
func DecodeHashes(body []byte) ([]string, error) {
	v, err := Decode[Hashes](body)
	return v.Hashes, err
}

// DecodeStep reads the body of a Step.
func DecodeStep(body []byte) (core.JointQuery, []byte, error) {
	v, err := Decode[Step[core.JointQuery]](body)
	return v.Query, v.Step, err
}
