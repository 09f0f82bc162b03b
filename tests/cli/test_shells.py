"""Completion in real shells on a terminal, and Scoria as a plugin of kubectl."""

import os
import pty
import re
import select
import subprocess

from cli.test_commands import BINARY, CommandTest
from lab import programs

# Control-T prints the line that is being edited, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        r"""bind -x '"\C-t": printf "<%s>%s\n" "$READLINE_LINE" end; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        r"""show() { printf '<%s>%s\n' $BUFFER end; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show""",
    ),
}
COMPINIT = "autoload compinit; compinit -u -D"
LINES = {
    "simu": "simulate",
    "conf": "config",
    "config ch": "config check",
    "--log-level debug plugin li": "--log-level debug plugin list",
    "--vers": "--version",
    "simulate --webh": "simulate --webhook",
    "simulate --webhook -o js": "simulate --webhook -o json",
    "simulate --output=ht": "simulate --output=html",
    "simulate -f my": r"simulate -f my\ jobs.yaml",
    "config check my": r"config check my\ jobs.yaml",
    "test one/ sce": "test one/ scenes",
    "test my": "test my",
    "run --listen my": "run --listen my",
    "completion z": "completion zsh",
}


class Shells(CommandTest):
    def environment(self) -> dict[str, str]:
        return {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "HOME": str(self.folder), "TERM": "dumb"}

    def read_until(self, terminal: int, pattern: str) -> re.Match[str]:
        seen = ""
        while not (found := re.search(pattern, seen)):
            self.assertTrue(select.select([terminal], [], [], 60)[0], seen)
            seen += os.read(terminal, 4096).decode()
        return found

    def check_completion(self, shell: str, loading: str) -> None:
        (self.folder / "my jobs.yaml").touch()
        (self.folder / "scenes").mkdir()
        command, binding = SHELLS[shell]
        terminal, theirs = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = self.enterContext(
            subprocess.Popen(
                ["setsid", "--ctty", *command],
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
                cwd=self.folder,
                env=self.environment(),
            )
        )
        self.addCleanup(process.kill)
        os.close(theirs)
        os.write(terminal, f"{loading}; {binding}; PS1=ready$((1 + 1))\n".encode())
        self.read_until(terminal, "ready2")

        lines = dict(LINES)
        for name in re.findall(r"^  (\w+(?: \w+)?)  ", self.output("--help"), re.MULTILINE):
            lines[f"{name} --log-fo"] = f"{name} --log-format"
        for typed, completed in lines.items():
            os.write(terminal, f"scoria {typed}\t\x14".encode())
            shown = self.read_until(terminal, r"<(scoria [^<>]*)>end")[1]
            self.assertEqual(shown.rstrip(" =/"), f"scoria {completed}")

    def test_bash(self) -> None:
        self.check_completion("bash", "source <(scoria completion bash)")

    def test_zsh(self) -> None:
        self.check_completion("zsh", f"{COMPINIT}; source <(scoria completion zsh)")

    def test_zsh_from_its_function_path(self) -> None:
        (self.folder / "_scoria").write_text(self.output("completion", "zsh"))
        self.check_completion("zsh", f"fpath+=($PWD); {COMPINIT}")

    def test_another_shell_is_refused(self) -> None:
        self.assert_refused(["completion", "fish"], 'the shell is bash or zsh, not "fish"\n')

    def test_kubectl_runs_it_as_a_plugin(self) -> None:
        try:
            kubectl = programs.find("kubectl")
        except programs.MissingProgramError as error:
            self.skipTest(str(error))
        command = [kubectl, "scoria", "simulate", "-o", "json"]
        printed = subprocess.check_output(command, env=self.environment(), text=True, timeout=60)
        self.assertEqual(printed, self.output("simulate", "-o", "json"))
