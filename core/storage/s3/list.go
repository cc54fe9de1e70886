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
			start := justBefore(after)
			options.StartAfter, options.MaxKeys = s.prefix+start, min(options.MaxKeys+1, maxKeys)
			if strings.Contains(strings.TrimPrefix(start, prefix), "/") {
				// Unless the prefix is a whole folder, SeaweedFS never leaves the start's.
				options.Prefix = options.Prefix[:strings.LastIndex(options.Prefix, "/")+1]
			}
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
			if !strings.HasPrefix(key, prefix) {
				return nil
			}
			if strings.HasPrefix(key, recordFolder) && prefix != recordFolder {
				continue
			}
			found = append(found, storage.Object{Key: key, Size: object.Size})
			if len(found) == limit {
				return nil
			}
		}
		return a.ctx.Err() // The iterator may end in silence when its context does.
	})
	if err != nil {
		return nil, s.explain(listObjects, prefix, err)
	}
	return found, nil
}

// justBefore returns where to start a listing of the keys after key. Given a
// folder's name as the start, SeaweedFS would skip all that is in the folder.
func justBefore(key string) string {
	head, last := key[:len(key)-1], key[len(key)-1]
	switch {
	case last == '/':
		return key
	case last <= ' ':
		return head
	case last == '0': // The byte before is "/", which would name a folder.
		return head + ".~"
	}
	return head + string([]byte{last - 1, '~'})
}
