"""The Eglot configuration, in real Emacs."""

import subprocess

import pytest

from tests.editors.samples import REPOSITORY, SAMPLES
from tests.oracles.tools import require

_HOVER_AND_DIAGNOSTICS = """
(progn
  (setq eglot-sync-connect 120 eglot-connect-timeout 120)
  (call-interactively #'eglot)
  (set-window-buffer nil (current-buffer)) ; Eglot drops the hovers of hidden buffers.
  (search-forward "integr")
  (let (card (deadline (+ (float-time) 120)))
    (flymake-start)
    (while (and (not (flymake-diagnostics)) (< (float-time) deadline))
      (accept-process-output nil 0.1))
    (eglot-hover-eldoc-function (lambda (text &rest _) (setq card text)))
    (while (and (not card) (< (float-time) deadline))
      (accept-process-output nil 0.1))
    (princ (list card (mapcar #'flymake-diagnostic-text (flymake-diagnostics))))))
"""


def emacs(path, expression, environment):
    command = [require("emacs"), "-Q", "--batch", "-l", REPOSITORY / "editors/emacs/abi-lsp.el"]
    command += [path, "--eval", expression]
    done = subprocess.run(command, env=environment, capture_output=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.mark.parametrize("sample", SAMPLES[:3], ids=lambda sample: sample.name)
def test_eglot_shows_a_card_and_a_diagnostic(sample, project, environment):
    seen = emacs(project.write(sample.name, sample.text), _HOVER_AND_DIAGNOSTICS, environment)
    assert f"kernel `integrate` · {sample.default_target}" in seen
    assert "would shrink from 24 to 16 bytes" in seen


def test_lisp_stays_lisp(project, environment):
    path = project.write("list.cl", "\n(defun kernel (x) x)\n")
    assert emacs(path, "(princ major-mode)", environment) == "lisp-mode"
