package frozen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestALineThatIsGoneOrNewFailsTheCheck(t *testing.T) {
	t.Setenv(recordVariable, "")
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "frozen", "settings.txt"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for want, offered := range map[string][]string{
		"":                                lines,
		"must keep working:\n" + lines[0]: lines[1:],
		"SEARCHD_RECORD=1:\nnovelty":      append([]string{"novelty"}, lines...),
	} {
		c := &complaints{TB: t}
		Check(c, "settings", offered)
		if !strings.HasSuffix(c.text, want) || want == "" && c.text != "" {
			t.Errorf("got %q, want %q", c.text, want)
		}
	}
}
