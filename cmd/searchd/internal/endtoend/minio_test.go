package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// usualPolicy is what LanceDB needs, which says nothing of uploads.
const usualPolicy = `{"Version": "2012-10-17", "Statement": [
	{"Effect": "Allow", "Action": ["s3:PutObject", "s3:GetObject", "s3:DeleteObject"], "Resource": "arn:aws:s3:::%[1]s/data/*"},
	{"Effect": "Allow", "Action": ["s3:ListBucket", "s3:GetBucketLocation"], "Resource": "arn:aws:s3:::%[1]s"}]}`

func TestMinIOIsUsedWithLanceDBsVariablesAndWhatIsAmissIsNamed(t *testing.T) {
	t.Parallel()
	bucket := testbucket.NewMinIO(t)
	keys := bucket.TemporaryKeys(t, fmt.Sprintf(usualPolicy, bucket.Name))
	s := New(t, Options{Storage: bucket.Options().URL, Config: wordsOnly, Env: []string{
		"SEARCH_STORAGE_ENDPOINT=" + bucket.Endpoint, "SEARCH_CA=" + bucket.Authority, "SEARCH_STORAGE_TIMEOUT=60s",
		"SEARCH_STORAGE_ACCESS_KEY_ID=" + keys.AccessKeyID, "SEARCH_STORAGE_SECRET_ACCESS_KEY=" + keys.SecretAccessKey, "SEARCH_STORAGE_SESSION_TOKEN=" + keys.SessionToken,
		"SEARCH_STORAGE_AWS_SERVER_SIDE_ENCRYPTION=aws:kms", "SEARCH_STORAGE_AWS_SSE_KMS_KEY_ID=" + testbucket.MinIOKey,
		// Were the endpoint's spelling not read, this would keep the requests on loopback.
		"AWS_ENDPOINT_URL=https://127.0.0.1:1",
	}})
	says := func(output string, phrases ...string) error {
		for _, phrase := range phrases {
			if !strings.Contains(output, phrase) {
				return fmt.Errorf("%q is missing from:\n%s", phrase, output)
			}
		}
		return nil
	}
	const ignored, permission = "SEARCH_STORAGE_TIMEOUT is ignored", "must include s3:ListBucketMultipartUploads"

	out, err := s.Command("config", "check").CombinedOutput()
	s.must(err)
	s.must(says(string(out), ignored, bucket.Endpoint))
	check.Equal(t, strings.Contains(string(out), keys.SessionToken), false)

	note := filepath.Join(t.TempDir(), "note.txt")
	s.must(os.WriteFile(note, []byte("green tea"), 0o600))
	out, err = s.Command("index", note).CombinedOutput()
	s.must(says(string(out), ignored, "erasure and compaction cannot finish", permission))
	s.must(err)

	s.Start()
	check.Eventually(t, func() error { return says(s.Log(), ignored, "erasure and compaction cannot finish", permission) })
	s.Stop()

	segments := 0
	for object := range bucket.Client.ListObjectsIter(t.Context(), bucket.Name, minio.ListObjectsOptions{Prefix: testbucket.Prefix + "data/", Recursive: true}) {
		info, err := bucket.Client.StatObject(t.Context(), bucket.Name, object.Key, minio.StatObjectOptions{})
		s.must(err)
		check.Equal(t, info.Metadata.Get("X-Amz-Server-Side-Encryption"), "aws:kms")
		segments++
	}
	check.Equal(t, segments > 0, true)
}
