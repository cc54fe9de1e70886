package files

import (
	"errors"
	"testing"

	"searchd/cmd/searchd/internal/format"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/testkit/check"
)

func TestTwoFilesAreUnpackedAtOnceOrOneThatIsPackedTwice(t *testing.T) {
	const gzipped = "\x1f\x8b"
	impatient := budget.WithPatience(t.Context(), 0)
	isAdmitted := func(name, content string) bool {
		_, done, err := openSent(impatient, name, format.Of(name), []byte(content))
		if err != nil {
			check.Equal(t, errors.Is(err, core.ErrBusy), true)
			return false
		}
		t.Cleanup(done)
		return true
	}
	check.Equal(t, isAdmitted("a.pdf", ""), true)
	check.Equal(t, isAdmitted("a.docx.gz", gzipped), false)
	check.Equal(t, isAdmitted("a.txt", gzipped), true)
	check.Equal(t, isAdmitted("a.docx", ""), false)
	check.Equal(t, isAdmitted("download", "%PDF-"), false)
	check.Equal(t, isAdmitted("a.txt", "tea"), true)
}
