package wire

import "searchd/core"

// Decode reads the body of a request of type T. A core.Check, core.NewRef or
// core.Reindex may have an empty body.
func Decode[T any](body []byte) (v T, err error) {
	switch p := any(&v).(type) {
	case *core.Upsert:
		*p, err = DecodeUpsert(body)
	case *core.Delete:
		*p, err = DecodeDelete(body)
	case *core.Batch:
		*p, err = DecodeBatch(body)
	case *Hashes:
		p.Hashes, err = DecodeHashes(body)
	case *core.Query:
		*p, err = DecodeQuery(body)
	case *core.JointQuery:
		*p, err = DecodeJointQuery(body)
	case *core.Check:
		*p, err = DecodeCheck(body)
	case *core.NewRef:
		*p, err = DecodeNewRef(body)
	case *core.Promote:
		*p, err = DecodePromote(body)
	case *core.Reindex:
		*p, err = DecodeReindex(body)
	case *core.Filter:
		*p, err = DecodeFilter(body)
	case *Backup:
		*p, err = DecodeBackup(body)
	case *NewToken:
		*p, err = DecodeNewToken(body)
	case *Step[core.JointQuery]:
		p.Query, p.Step, err = DecodeStep(body)
	default:
		panic("wire: not a type of request")
	}
	return v, err
}
