package audit

import (
	"context"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// WithSound reads one object of a root afresh, and calls use if it passes every
// checksum. The bytes are mapped, so use reads them inside segment.Guard.
func WithSound(ctx context.Context, r Request, root *catalog.Root, id catalog.ID, use func([]byte) error) error {
	return (&audit{Request: r}).withBytes(ctx, target{name: id.Key(r.Scope)}, func(data []byte) error {
		err := segment.Guard(func() error {
			row := root.Segment(id)
			if row == nil {
				return catalog.VerifyBlob(data)
			}
			s, err := segment.FromBytes(data)
			if err != nil {
				return err
			}
			if err := cache.Matches(s, row); err != nil {
				return err
			}
			return s.Verify()
		})
		if err != nil {
			return err
		}
		return use(data)
	})
}
