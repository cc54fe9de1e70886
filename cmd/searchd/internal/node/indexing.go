package node

import "searchd/cmd/searchd/internal/wire"

// SetIndexing shows progress in a scope's status, or stops showing it if nil. The caller
// must not change p afterwards.
func (b *Backend) SetIndexing(scope string, p *wire.Progress) { b.indexing.Store(scope, p) }

func (b *Backend) indexingOf(scope string) *wire.Progress {
	stored, _ := b.indexing.Load(scope)
	p, _ := stored.(*wire.Progress)
	return p
}
