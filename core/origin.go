package core

import (
	"cmp"

	"searchd/core/internal/analysis"
)

// maxProbes is far above the size of any fingerprint.
const maxProbes = 4096

// An Origin describes the scope that a source was exported from. A scope that the
// Upsert makes pins the same language and record, without running the embedder.
type Origin struct {
	Language string `json:"language" check:"required,nonempty"`
	// Record counts only while the Upsert names an embedder, whose name it takes.
	Record *EmbedderRecord `json:"record,omitzero"`
	// Sources is how many the export has, by which a reader knows that it has them
	// all. A write ignores it.
	Sources int `json:"sources,omitzero" check:"min=1,max=Int32"`
}

func (snap *snapshot) origin() *Origin {
	pins := snap.held.Ref().Pins
	return &Origin{Language: pins.Language, Record: recordOf(pins), Sources: int(snap.held.Live().Sources)}
}

func (o *Origin) check() error {
	if o == nil {
		return nil
	}
	if _, err := analysis.New(o.Language); err != nil || o.Language == "" {
		return invalid("origin.language", "%.64q is not supported: name another, or leave origin out", o.Language)
	}
	if o.Record == nil {
		return nil
	}
	var size error
	if n := len(o.Record.Probes); n == 0 || n > maxProbes {
		size = invalid("probes", "has %d bytes, and must have 1 to %d: keep it as it was exported", n, maxProbes)
	}
	return within("origin.record.", cmp.Or(size, o.Record.check()))
}
