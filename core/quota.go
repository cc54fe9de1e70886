package core

import "searchd/core/internal/writer"

// checkQuotas refuses a plan that would take the scope past a quota. One that only
// removes always passes, so that a scope which is over can be brought back under. So
// does one that follows a log, whose later removals must not wait behind it.
func (b *batch) checkQuotas(d *writer.Draft, p plan) error {
	if len(p.put) == 0 || b.mark != nil {
		return nil
	}
	settings := b.scope.settings()
	if most := settings.MaxSources; most > 0 {
		more := -int64(len(p.remove))
		for _, o := range p.put {
			if d.Revision(o.source) == "" {
				more++
			}
		}
		if after := d.Sources() + more; more > 0 && after > most {
			return errorf(ErrFull, "scope %q would have %d sources, and its max_sources is %d, so nothing was written: delete some, or raise the quota", b.scope.name, after, most)
		}
	}
	if most := settings.MaxBytes; most > 0 {
		after := d.Bytes()
		for _, o := range p.put {
			after += o.analysed.Source.RawSize()
		}
		if after > most {
			return errorf(ErrFull, "scope %q would have about %d bytes, and its max_bytes is %d, so nothing was written: delete sources or refs and compact, or raise the quota", b.scope.name, after, most)
		}
	}
	return nil
}
