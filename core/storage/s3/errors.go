package s3

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
)

// The causes that errors of this package tell apart. Test for them with errors.Is.
var (
	ErrScheme        = errors.New("unknown scheme")
	ErrPlainHTTP     = errors.New("plain HTTP is not allowed")
	ErrNoCredentials = errors.New("missing credentials")
	ErrDenied        = errors.New("the store refused the credentials")
	ErrNoBucket      = errors.New("no such bucket")
	ErrUnreachable   = errors.New("cannot reach the endpoint")
)

var (
	errSilent   = errors.New("no answer in time")
	errPlain404 = errors.New("it answered 404 with no S3 error, as a proxy does that has no route to the store")
)

// An action is what a request does, in a message's words, and the permissions that it needs.
type action struct{ verb, needs string }

var (
	getObject      = action{"get", "s3:GetObject"}
	createObject   = action{"create", "s3:PutObject"}
	listObjects    = action{"list", "s3:ListBucket"}
	deleteObject   = action{"delete", "s3:DeleteObject"}
	listUploads    = action{"list the uploads in", "s3:ListBucketMultipartUploads"}
	clearUpload    = action{"clear an upload of", "s3:ListMultipartUploadParts and s3:AbortMultipartUpload"}
	readVersioning = action{"read the versioning of", "s3:GetBucketVersioning"}
)

// storeError returns the store's own error in err, or the zero value.
func storeError(err error) (r minio.ErrorResponse) {
	errors.As(err, &r)
	return r
}

// unsent reports whether a request failed before any of it left this machine.
func unsent(err error) bool {
	var op *net.OpError
	return errors.Is(err, ErrNoCredentials) || untrusted(err) || errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect")
}

func untrusted(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) ||
		errors.Is(err, http.ErrSchemeMismatch)
}

// noEffect reports whether a failed request is certain to have changed nothing. MinIO's
// SlowDownWrite is not: it says that too few disks took the write, and some may have.
func noEffect(err error) bool {
	r := storeError(err)
	return unsent(err) || full(err) || errors.Is(err, errPlain404) || conflicted(err) || r.Code == "SlowDown" || r.StatusCode == http.StatusNotImplemented ||
		r.StatusCode >= 300 && r.StatusCode < 499 && r.StatusCode != http.StatusRequestTimeout
}

func full(err error) bool {
	r := storeError(err)
	return r.StatusCode == http.StatusInsufficientStorage || r.Code == "QuotaExceeded" || r.Code == "XMinioAdminBucketQuotaExceeded"
}

func throttled(err error) bool {
	r := storeError(err)
	return r.StatusCode == http.StatusTooManyRequests || slices.Contains([]string{"SlowDown", "SlowDownRead", "SlowDownWrite"}, r.Code)
}

// conflicted reports that another request for the key got in the way of a conditional write.
func conflicted(err error) bool { return storeError(err).Code == "ConditionalRequestConflict" }

func notImplemented(err error) bool {
	r := storeError(err)
	return r.StatusCode == http.StatusNotImplemented || r.Code == "NotImplemented"
}

// transient reports whether the same request may succeed if it is sent again.
func transient(err error) bool {
	r := storeError(err)
	switch {
	case errors.Is(err, ErrNoCredentials), errors.Is(err, errRange), errors.Is(err, errUploadSpent), untrusted(err), full(err), r.StatusCode == http.StatusNotImplemented:
		return false
	case r.StatusCode >= 300 && r.StatusCode < 499:
		return r.Code == "RequestTimeout" || r.Code == "BadDigest" ||
			slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, r.StatusCode)
	}
	return true // No reply, a fault of the server, or an error in the body of a 200.
}

// explain describes the failure of a request in terms that say how to fix it.
func (s *Store) explain(what action, key string, err error) error {
	if err == nil {
		return nil
	}
	cause := s.cause(err)
	if storeError(err).Code == "AccessDenied" && errors.Is(cause, ErrDenied) {
		cause = fmt.Errorf("%w, which must include %s", cause, what.needs)
	}
	return fmt.Errorf("%s s3://%s/%s%s: %w", what.verb, s.bucket, s.prefix, key, cause)
}

func (s *Store) cause(err error) error {
	r := storeError(err)
	var transport *url.Error
	switch {
	case errors.Is(err, ErrNoCredentials), errors.Is(err, errUploadSpent):
		return err
	case r.Code == "NoSuchKey":
		return storage.ErrNotFound
	case r.Code == "NoSuchBucket":
		return fmt.Errorf("%w at %s: create %q, or correct its name", ErrNoBucket, s.endpoint, s.bucket)
	case r.Region != "" && r.Region != s.region && (r.StatusCode == http.StatusMovedPermanently || r.StatusCode == http.StatusBadRequest):
		return fmt.Errorf("the bucket is in the region %q: set SEARCH_STORAGE_AWS_REGION to that", r.Region)
	case r.Code == "RequestTimeTooSkewed":
		return fmt.Errorf("this machine's clock is too far from that of %s: set it right", s.endpoint)
	case !full(err) && (r.StatusCode == http.StatusUnauthorized || r.StatusCode == http.StatusForbidden || r.Code == "ExpiredToken" || r.Code == "InvalidToken"):
		return fmt.Errorf("%w (%q): check the access key, its secret and its permissions", ErrDenied, r.Code)
	case r.StatusCode != 0:
		return fmt.Errorf("the store answered %d, %.60q: %.200q", r.StatusCode, r.Code, r.Message)
	case errors.Is(err, errSilent):
		return fmt.Errorf("%w %s: no answer for %v", ErrUnreachable, s.endpoint, s.timeout)
	case errors.As(err, new(x509.UnknownAuthorityError)) && errors.As(err, &transport):
		return fmt.Errorf("%w %s: %w: set SEARCH_CA_FILE to the certificate of its authority", ErrUnreachable, s.endpoint, transport.Err)
	case errors.As(err, &transport) && !errors.Is(err, context.Canceled):
		return fmt.Errorf("%w %s: %w", ErrUnreachable, s.endpoint, transport.Err)
	}
	return err
}
