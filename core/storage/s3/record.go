package s3

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
)

// recordFolder holds a small object for each unfinished upload, since MinIO cannot list
// the uploads under a prefix. No key starts with a dot, so List hides just these.
//
// A record is written before the upload's first part, and deleted once the upload is
// gone. So every upload that holds data has one.
const recordFolder = ".unfinished/"

const maxRecord = 16 << 10

// A record says enough of an upload to abort it.
type record struct {
	// Key is without the store's prefix.
	Key      string `json:"key"`
	UploadID string `json:"upload_id"`
	// Started is by the store's clock.
	Started time.Time `json:"started"`
}

func (u *upload) recordKey() string { return recordFolder + u.mark }

func (u *upload) writeRecord() error {
	s := u.store
	body, err := json.Marshal(record{Key: u.key, UploadID: u.id, Started: s.transport.now().UTC()})
	if err != nil {
		return err
	}
	return s.retry(u.ctx, func(a *attempt) error { return s.put(a, u.recordKey(), body, u.options()) })
}

// sweepRecorded clears the abandoned uploads that have records, and the records of uploads that are gone.
func (s *Store) sweepRecorded(ctx context.Context) error {
	records, err := s.List(ctx, recordFolder, "", math.MaxInt)
	failures := []error{err}
	for _, object := range records {
		failures = append(failures, s.sweepRecord(ctx, object.Key))
	}
	return errors.Join(failures...)
}

func (s *Store) sweepRecord(ctx context.Context, key string) error {
	body, err := s.Get(ctx, key, 0, maxRecord)
	if errors.Is(err, storage.ErrNotFound) { // The upload has ended since the listing.
		return nil
	} else if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	r, ok := parseRecord(text)
	if !ok { // Someone else's object must not hold up erasure for ever.
		return nil
	}
	gone, err := s.abortIfAbandoned(ctx, minio.ObjectMultipartInfo{Key: s.prefix + r.Key, UploadID: r.UploadID, Initiated: r.Started})
	if !gone {
		return s.explain(clearUpload, r.Key, err)
	}
	return s.Delete(ctx, key)
}

func parseRecord(text []byte) (r record, ok bool) {
	err := json.Unmarshal(text, &r)
	return r, err == nil && r.Key != "" && r.UploadID != ""
}
