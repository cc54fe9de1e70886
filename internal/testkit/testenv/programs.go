package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A trial is a quick job that uses what the tests use of a program.
type trial struct {
	// job completes the phrase "a program that".
	job   string
	files map[string]string
	// script is run by sh in a folder of the files, with the program as $0. It must
	// succeed, and its output must contain prints.
	script, prints string
}

// A server's trial checks the options that the tests start it with, and listens nowhere.
var trials = map[string]trial{
	"apache2": {
		job: "has mod_dav where Debian puts it",
		script: `modules=$(dirname "$(readlink -f "$0")")/../lib/apache2/modules
			for m in mpm_event authz_core dav dav_fs; do echo "LoadModule ${m}_module $modules/mod_$m.so"; done >config
			"$0" -t -d . -f config -c 'ServerName localhost' -c 'ErrorLog log' -c 'User nobody' -c 'Group nogroup'`,
		prints: "Syntax OK",
	},
	"asc": {
		job:    "compiles AssemblyScript, with npm beside it",
		files:  map[string]string{"trial.ts": "export function answer(): i32 { return 42; }\n"},
		script: `command -v npm && "$0" trial.ts --runtime stub --outFile trial.wasm && head -c 4 trial.wasm`,
		prints: "\x00asm",
	},
	"bash": {job: "has arrays", script: `"$0" -euo pipefail -c 'read -ra words <<<"6 7"; echo $((words[0] * words[1]))'`, prints: "42"},
	"cargo": {
		job: "builds for wasm32-unknown-unknown, and runs tests",
		files: map[string]string{
			"Cargo.toml": "[package]\nname = 'trial'\nedition = '2021'\nrust-version = '1.80'\n[lib]\npath = 'lib.rs'\ncrate-type = ['cdylib']\n[workspace]\n",
			"lib.rs":     "#[test]\nfn runs() {}\n",
		},
		script: `export CARGO_TARGET_DIR=target RUSTUP_AUTO_INSTALL=0
			"$0" build --quiet --offline --target wasm32-unknown-unknown && "$0" test --quiet --offline --lib`,
		prints: "1 passed",
	},
	"chromium": {
		job:   "runs a page's script without a screen",
		files: map[string]string{"page.html": "<script>document.write('is ' + 6 * 7)</script>"},
		script: `"$0" --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server \
			--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --dump-dom "file://$PWD/page.html"`,
		prints: "is 42",
	},
	"clang": {
		job:    "builds for wasm32, which takes wasm-ld",
		files:  map[string]string{"trial.c": "int answer(void) { return 42; }\n"},
		script: `"$0" --target=wasm32 -mbulk-memory -ffreestanding -nostdlib -Wl,--no-entry -o trial.wasm trial.c && head -c 4 trial.wasm`,
		prints: "\x00asm",
	},
	"curl": {
		job:    "has the options of the manual's examples",
		files:  map[string]string{"page": "fetched"},
		script: `"$0" --silent --show-error --fail-with-body "file://$PWD/page"`,
		prints: "fetched",
	},
	"docker-registry": {job: "serves images", script: `"$0" serve --help`, prints: "stores and distributes"},
	"etcd":            {job: "has the zap logger", script: `"$0" --logger zap --version`, prints: "etcd Version: 3."},
	"firefox":         {job: "can be driven by WebDriver BiDi", script: `HOME=$PWD "$0" --headless --help`, prints: "BiDi"},
	"fish":            {job: "completes a line", script: `HOME=$PWD "$0" --no-config -c 'complete -c trial -f -a answer; complete -C "trial ans"'`, prints: "answer"},
	"go":              {job: "has the standard library", script: `"$0" list net/http`, prints: "net/http"},
	"jq":              {job: "picks a key", script: `echo '{"a": [42]}' | "$0" -c .a`, prints: "[42]"},
	"llama-server":    {job: "serves embeddings", script: `"$0" --embeddings --api-key trial --version`, prints: "version: "},
	"make":            {job: "runs a rule", files: map[string]string{"Makefile": "all:\n\t@echo $(WORD)\n"}, script: `"$0" WORD=made`, prints: "made"},
	"minio":           {job: "serves buckets", script: `HOME=$PWD MINIO_UPDATE=off "$0" server --help`, prints: "--certs-dir"},
	"nats-server":     {job: "has JetStream", files: map[string]string{"config": "jetstream {}\n"}, script: `"$0" -t -c config`, prints: "is valid"},
	"pandoc":          {job: "writes odt", script: `echo made | "$0" -o trial.odt && "$0" -t plain trial.odt`, prints: "made"},
	"rclone":          {job: "serves WebDAV", script: `"$0" serve webdav --help`, prints: "rclone serve webdav"},
	"schemathesis":    {job: "runs in phases", script: `"$0" run --help`, prints: "--phases"},
	"sentence-python": {
		job:    "is a Python with sentence-transformers 6",
		script: `"$0" -c 'from importlib.metadata import version; print("version", version("sentence-transformers"))'`,
		prints: "version 6.",
	},
	"soffice": {
		job: "has Writer, Calc and Impress",
		script: `"$0" -env:UserInstallation="file://$PWD/profile" --version && cd "$(dirname "$(readlink -f "$0")")" &&
			ls libswlo.so libsclo.so libsdlo.so`,
		prints: "LibreOffice",
	},
	"weed": {job: "has the S3 options of SeaweedFS 4.18", script: `"$0" help server`, prints: "s3.port.iceberg"},
	"zsh":  {job: "splits words", script: `"$0" -f -c 'line="a b c"; words=(${=line}); print $#words words'`, prints: "3 words"},
}

// Program returns the path of a program on PATH that has passed its trial.
func Program(t testing.TB, name string) string {
	t.Helper()
	trial, ok := trials[name]
	if !ok {
		t.Fatalf("testenv has no trial for %s; add one", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "needs the program "+name+" on PATH")
	}
	trial.require(t, path)
	return path
}

// pythonTrials has a statement for each module that tests import, which fails if the
// module is absent, too old, or another of the same name.
var pythonTrials = map[string]string{
	"gguf":            "from gguf import GGUFWriter",
	"httpx":           "from httpx import Client",
	"huggingface_hub": "from huggingface_hub import hf_hub_download",
	"ir_measures":     "import ir_measures as m; m.calc_aggregate([m.nDCG@10], {'q': {'d': 1}}, {'q': {'d': 1.0}})",
	"jwt":             "import jwt; jwt.encode({}, 'k' * 32, 'HS256')",
	"nbformat":        "from nbformat.v4 import new_notebook",
	"numpy":           "import numpy.typing; numpy.ones(2) @ numpy.ones(2)",
	"onnxruntime":     "import onnxruntime; assert 'CPUExecutionProvider' in onnxruntime.get_available_providers()",
	"openpyxl":        "from openpyxl import Workbook",
	"pathspec":        "from pathspec import GitIgnoreSpec; GitIgnoreSpec.from_lines([]).check_file('a')",
	"pptx":            "import pptx.chart.data; pptx.Presentation()",
	"safetensors":     "from safetensors.numpy import load_file",
	"tokenizers":      "import tokenizers; assert not tokenizers.__version__.startswith('0.'), 'before 1.0, rare characters get other ids'",
}

// pythonVariable names the Python to use. Setting it also allows tests to download models.
const pythonVariable = "SEARCHD_TEST_PYTHON"

// Python returns the path of a Python in which the modules work.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	path, err := exec.LookPath(os.Getenv(pythonVariable))
	if err != nil {
		missing(t, fmt.Sprintf("needs %s to name a Python that has %q", pythonVariable, modules))
	}
	for _, module := range modules {
		statement, ok := pythonTrials[module]
		if !ok {
			t.Fatalf("testenv has no trial for the Python module %s; add one", module)
		}
		files := map[string]string{"trial.py": statement + "\nprint('is', 6 * 7)\n"}
		trial{job: "has the module " + module, files: files, script: `"$0" trial.py`, prints: "is 42"}.require(t, path)
	}
	return path
}

func (tr trial) require(t testing.TB, program string) {
	t.Helper()
	require(t, fmt.Sprintf("a %s that %s, and tried %s", filepath.Base(program), tr.job, program), func() error { return tr.run(program) })
}

// trialTimeout only ends a program that hangs.
var trialTimeout = 2 * time.Minute

func (tr trial) run(program string) error {
	dir, err := os.MkdirTemp("", "trial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for name, text := range tr.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), trialTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", tr.script, program)
	cmd.Dir, cmd.WaitDelay = dir, 10*time.Second
	// The script has a process group of its own, so that its children end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("it did not end within %v", trialTimeout)
	case err != nil:
		return fmt.Errorf("%w\n%.1000s", err, output)
	case !strings.Contains(string(output), tr.prints):
		return fmt.Errorf("it did not print %q\n%.1000s", tr.prints, output)
	}
	return nil
}
