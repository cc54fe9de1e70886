package s3

import (
	"context"
	"strings"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
)

// maxKeys is the most keys that S3 lists or deletes in one request.
const maxKeys = 1000

// List implements storage.Store. It follows a page's token however short the
// page is, and leaves the order as the store gave it.
func (s *Store) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if limit <= 0 {
		return nil, nil
	}
	var found []storage.Object
	err := s.retry(ctx, func(a *attempt) error {
		options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, MaxKeys: min(limit-len(found), maxKeys)}
		if len(found) > 0 {
			after = found[len(found)-1].Key
		}
		// Stores disagree on a start that lies outside the prefix, so none is sent.
		if after != "" && strings.HasPrefix(after, prefix) {
			options.StartAfter = s.prefix + after
		} else if after > prefix {
			return nil
		}
		for object := range s.client.ListObjectsIter(a.ctx, s.bucket, options) {
			if object.Err != nil {
				return object.Err
			}
			a.progressed()
			key := strings.TrimPrefix(object.Key, s.prefix)
			if key <= after || strings.HasSuffix(key, "/") { // Consoles make such a key to show a folder.
				continue
			}
			if found = append(found, storage.Object{Key: key, Size: object.Size}); len(found) == limit {
				return nil
			}
		}
		return a.ctx.Err() // The iterator may end in silence when its context does.
	})
	if err != nil {
		return nil, s.explain("list", prefix, err)
	}
	return found, nil
}
