package olddecoder

import (
	"encoding/base64"
	"math"

	"searchd/core"
)

func (r *reader) origin() *core.Origin {
	if r.null() {
		return nil
	}
	var o core.Origin
	for key := range r.members() {
		switch string(key) {
		case "language":
			o.Language = r.nonEmpty()
		case "record":
			o.Record = r.record()
		case "sources":
			if !r.null() {
				o.Sources = int(r.whole(1, math.MaxInt32))
			}
		default:
			r.unknown("language, record and sources")
		}
	}
	r.require(o.Language != "", "language")
	return &o
}

func (r *reader) record() *core.EmbedderRecord {
	if r.null() {
		return nil
	}
	var e core.EmbedderRecord
	for key := range r.members() {
		switch string(key) {
		case "name":
			e.Name = r.optional()
		case "model":
			e.Model = r.optional()
		case "digest":
			e.Digest = r.optional()
		case "pooling":
			e.Pooling = r.optional()
		case "query_prefix":
			e.QueryPrefix = r.optional()
		case "document_prefix":
			e.DocumentPrefix = r.optional()
		case "probes":
			var err error
			if e.Probes, err = base64.StdEncoding.DecodeString(r.optional()); err != nil {
				r.fail("must be base64; keep it as it was exported")
			}
		default:
			r.unknown("name, model, digest, pooling, query_prefix, document_prefix and probes")
		}
	}
	return &e
}
