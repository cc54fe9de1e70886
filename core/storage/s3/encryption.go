package s3

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"

	"github.com/minio/minio-go/v7/pkg/encrypt"
)

// Encryption asks the store to encrypt each new object. The zero value leaves that
// to the bucket's own setting.
type Encryption struct {
	// Kind is "AES256", "aws:kms", "aws:kms:dsse" or "sse-c".
	Kind string
	// KMSKeyID names the key of the two KMS kinds. The default is the store's own.
	KMSKeyID string
	// BucketKey turns an S3 Bucket Key on or off. Nil leaves that to the bucket.
	BucketKey *bool
	// CustomerKey is the key of "sse-c": 32 bytes, in base64. No object can be read without it.
	CustomerKey string
}

// Check returns the error with which Open would refuse the settings.
func (e Encryption) Check() error {
	_, err := e.headers()
	return err
}

// headers returns what a request to create an object must carry, or nil for nothing.
func (e Encryption) headers() (encrypt.ServerSide, error) {
	const kind = "SEARCH_STORAGE_AWS_SERVER_SIDE_ENCRYPTION"
	kms := e.Kind == "aws:kms" || e.Kind == "aws:kms:dsse"
	switch {
	case !kms && e.Kind != "" && e.Kind != "AES256" && e.Kind != "sse-c":
		return nil, errors.New(kind + " must be AES256, aws:kms, aws:kms:dsse or sse-c")
	case !kms && e.KMSKeyID != "":
		return nil, errors.New("a KMS key is named, but would not be used: set " + kind + " to aws:kms")
	case e.Kind != "sse-c" && e.CustomerKey != "":
		return nil, errors.New("a customer key is given, but would not be used: set " + kind + " to sse-c")
	case !kms && e.BucketKey != nil && *e.BucketKey:
		return nil, errors.New("a bucket key is asked for, but would not be used: set " + kind + " to aws:kms")
	case e.Kind == "":
		return nil, nil
	case e.Kind != "sse-c":
		return storeHeldKey(e), nil
	}
	key, err := base64.StdEncoding.DecodeString(e.CustomerKey)
	if err != nil || len(key) != 32 {
		return nil, errors.New("sse-c needs 32 bytes, in base64, in SEARCH_STORAGE_AWS_SSE_CUSTOMER_KEY_BASE64: `openssl rand -base64 32` makes a key")
	}
	return encrypt.NewSSEC(key)
}

// A storeHeldKey is any kind but "sse-c". The library's own types know neither
// "aws:kms:dsse" nor a bucket key.
type storeHeldKey Encryption

func (k storeHeldKey) Type() encrypt.Type {
	if k.Kind == "AES256" {
		return encrypt.S3
	}
	return encrypt.KMS
}

func (k storeHeldKey) Marshal(h http.Header) {
	h.Set(encrypt.SseGenericHeader, k.Kind)
	if k.KMSKeyID != "" {
		h.Set(encrypt.SseKmsKeyID, k.KMSKeyID)
	}
	if k.BucketKey != nil && k.Type() == encrypt.KMS {
		h.Set("X-Amz-Server-Side-Encryption-Bucket-Key-Enabled", strconv.FormatBool(*k.BucketKey))
	}
}

// customerKey returns what reads and the later steps of an upload must carry. A store
// refuses the headers of any other kind there.
func (s *Store) customerKey() encrypt.ServerSide {
	if s.encryption != nil && s.encryption.Type() == encrypt.SSEC {
		return s.encryption
	}
	return nil
}
