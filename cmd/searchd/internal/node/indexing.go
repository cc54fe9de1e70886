package node

import "searchd/cmd/searchd/internal/wire"

type indexing struct {
	scope string
	wire.Progress
}

// SetIndexing shows progress in a scope's status, or stops showing it if nil.
func (b *Backend) SetIndexing(scope string, p *wire.Progress) {
	if p == nil {
		b.indexing.Store(nil)
		return
	}
	b.indexing.Store(&indexing{scope, *p})
}

func (b *Backend) indexingOf(scope string) *wire.Progress {
	if now := b.indexing.Load(); now != nil && now.scope == scope {
		return &now.Progress
	}
	return nil
}
