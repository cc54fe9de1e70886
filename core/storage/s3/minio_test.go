package s3_test

import (
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
	"searchd/core/storage/s3"
	"searchd/core/storage/storagetest"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testenv"
)

func newMinIOFixture(t *testing.T) (*fixture, *testbucket.Bucket) {
	t.Helper()
	bucket := testbucket.NewMinIO(t)
	proxy := bucket.Proxy(t)
	return &fixture{Proxy: proxy, t: t, store: proxy.Open(t), direct: bucket.Open(t)}, bucket
}

func TestMinIOKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store { return testbucket.NewMinIO(t).Open(t) })
}

// uploadsOf counts the unfinished uploads of a whole key, which MinIO finds on its disk.
func (r *fixture) uploadsOf(key string) int {
	r.t.Helper()
	page, err := r.Client.ListMultipartUploads(r.t.Context(), r.Name, key, "", "", "", 1000)
	want(r.t, err, nil)
	return len(page.Uploads)
}

// records counts the objects that stand for unfinished uploads.
func (r *fixture) records() (n int) {
	r.t.Helper()
	for object := range r.Client.ListObjectsIter(r.t.Context(), r.Name, minio.ListObjectsOptions{Prefix: "data/.unfinished/"}) {
		want(r.t, object.Err, nil)
		n++
	}
	return n
}

// dieWhileWriting leaves an upload with a part, as a killed process does.
func (r *fixture) dieWhileWriting(key string) {
	r.t.Helper()
	dying, stored, killed := r.Open(r.t), make(chan struct{}), errors.New("killed")
	r.inject(1, isPart, func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		store.ServeHTTP(w, request)
		close(stored)
	})
	want(r.t, dying.Create(r.t.Context(), key, func(w io.Writer) error {
		if _, err := w.Write(make([]byte, partSize+1)); err != nil {
			return err
		}
		<-stored
		r.SetFault(testbucket.Answer(403, "AccessDenied"))
		return killed
	}), killed)
	want(r.t, dying.Close(), nil)
}

// The fault that sets the clock also hides the server's name, as many proxies do. So the
// sweep cannot lean on the list in MinIO's memory, which a restart empties.
func TestMinIOLosesADeadProcesssPartsUnderAPrefix(t *testing.T) {
	r, bucket := newMinIOFixture(t)
	r.dieWhileWriting("scope/dead")
	check.Equal(t, r.keys(r.direct, "", 10), "")
	r.SetFault(ahead(14 * time.Minute))
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploadsOf("data/scope/dead"), 1)
	r.SetFault(ahead(16 * time.Minute))
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploadsOf("data/scope/dead"), 0)
	check.Equal(t, r.records(), 0)

	want(t, r.put(bucket.Open(t), "whole", make([]byte, partSize+1)), nil)
	check.Equal(t, r.records(), 0)
}

func TestMinIOLosesAnUploadThatHasNoRecord(t *testing.T) {
	r, _ := newMinIOFixture(t)
	r.abandon("data/dead", "database/foreign")
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		reply := httptest.NewRecorder()
		store.ServeHTTP(reply, request)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploadsOf("data/dead"), 0)
	check.Equal(t, r.uploadsOf("database/foreign"), 1)
}

// restricted returns options with temporary keys that have the manual's policy, less one permission.
func (r *fixture) restricted(without string) s3.Options {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(r.t), "docs", "s3.md"))
	want(r.t, err, nil)
	_, policy, _ := strings.Cut(string(manual), "```json")
	policy, _, _ = strings.Cut(policy, "```")
	policy = strings.NewReplacer(":::bucket/prefix/", ":::"+r.Name+"/"+testbucket.Prefix, ":::bucket", ":::"+r.Name,
		`"`+without+`", `, "", `, "`+without+`"`, "").Replace(policy)
	o, keys := r.Options(), r.TemporaryKeys(r.t, policy)
	o.AccessKeyID, o.SecretAccessKey, o.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	return o
}

func TestMinIOAllowsEveryCallUnderTheManualsPolicy(t *testing.T) {
	r, _ := newMinIOFixture(t)
	r.fill("old")
	r.dieWhileWriting("dead")
	r.SetFault(nil)
	store := open(t, r.restricted(""))
	for call, run := range r.calls(store) {
		if err := run(); err != nil {
			t.Errorf("%s: %v", call, err)
		}
	}
	r.SetFault(ahead(time.Hour))
	want(t, store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploadsOf("data/dead"), 0)
}

func TestMinIOsRefusalNamesTheMissingPermission(t *testing.T) {
	r, _ := newMinIOFixture(t)
	r.fill("old")
	r.abandon("data/dead")
	for permission, call := range map[string]string{
		"s3:ListBucketMultipartUploads": "Sweep", "s3:ListMultipartUploadParts": "Sweep", "s3:GetObject": "Get", "s3:PutObject": "Create",
		"s3:ListBucket": "List", "s3:DeleteObject": "Delete", "s3:GetBucketVersioning": "KeepsVersions",
	} {
		err := r.calls(open(t, r.restricted(permission)))[call]()
		want(t, err, s3.ErrDenied)
		wantMessage(t, err, "must include "+permission)
	}
}

func TestMinIOEncryptsAsItIsAsked(t *testing.T) {
	r, bucket := newMinIOFixture(t)
	for name, c := range map[string]struct {
		s3.Encryption
		header, value string
	}{
		"store":    {s3.Encryption{Kind: "AES256"}, "X-Amz-Server-Side-Encryption", "AES256"},
		"kms":      {s3.Encryption{Kind: "aws:kms", KMSKeyID: testbucket.MinIOKey}, "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", "arn:aws:kms:" + testbucket.MinIOKey},
		"customer": {Encryption: s3.Encryption{Kind: "sse-c", CustomerKey: base64.StdEncoding.EncodeToString(randomBytes(32))}},
	} {
		o := bucket.Options()
		o.Encryption = c.Encryption
		store := open(t, o)
		for key, size := range map[string]int{name + "/small": 100, name + "/parts": partSize + 1} {
			body := randomBytes(size)
			want(t, r.put(store, key, body), nil)
			got, err := r.read(store, key, int64(size-50), storage.ToEnd)
			want(t, err, nil)
			check.Equal(t, got, body[size-50:])
			info, err := r.Client.StatObject(t.Context(), r.Name, testbucket.Prefix+key, minio.StatObjectOptions{})
			if c.CustomerKey != "" {
				check.Equal(t, minio.ToErrorResponse(err).StatusCode, http.StatusBadRequest)
			} else {
				check.Equal(t, info.Metadata.Get(c.header), c.value)
			}
		}
		want(t, r.put(store, name+"/small", nil), storage.ErrExists)
	}
}

func TestMinIOIsReachedByAVirtualHostThroughAProxy(t *testing.T) {
	r, _ := newMinIOFixture(t)
	host := r.Name + "." + testbucket.MinIODomain
	for key, endpoint := range map[string]string{"bare": testbucket.MinIODomain, "with-bucket": host} {
		o := r.Options()
		o.Proxy, o.Endpoint, o.VirtualHosted = r.Endpoint, "http://"+endpoint, new(true)
		others := r.inject(0, func(request *http.Request) bool { return request.Host != host }, nil)
		want(t, r.put(open(t, o), key, []byte(key)), nil)
		check.Equal(t, others.Load(), 0)
		r.holds(key, []byte(key))
	}
}

func TestMinIOWithAPrivateAuthorityIsRefusedWithTheFix(t *testing.T) {
	r, bucket := newMinIOFixture(t)
	o := bucket.Options()
	o.Authorities = nil
	wantMessage(t, r.calls(open(t, o))["List"](), "SEARCH_CA")
}
