;;; abi-lsp.el --- Use abi-lsp through Eglot  -*- lexical-binding: t -*-

;;; Commentary:

;; Load this file, then run M-x eglot in a HIP, CUDA or OpenCL buffer.
;; Eglot runs one server per buffer, so there abi-lsp takes clangd's place.
;; In any other buffer, such as Rust or D, run C-u M-x eglot and name abi-lsp.

;;; Code:

(require 'eglot)

(define-derived-mode abi-lsp-gpu-mode c++-mode "GPU"
  "Major mode for HIP, CUDA and OpenCL sources.")

(defun abi-lsp-opencl-or-lisp-mode ()
  "Choose the mode of a .cl file from how it starts."
  (if (save-excursion
        (goto-char (point-min))
        (looking-at-p "[ \t\r\n]*\\(?:[;(]\\|#[|+!-]\\)"))
      (lisp-mode)
    (abi-lsp-gpu-mode)))

;; Appended, so that a mode which already has these suffixes keeps them.
(add-to-list 'auto-mode-alist '("\\.\\(?:hip\\|cuh?\\|clcpp\\)\\'" . abi-lsp-gpu-mode) t)
(add-to-list 'auto-mode-alist '("\\.cl\\'" . abi-lsp-opencl-or-lisp-mode) t)

(add-to-list 'eglot-server-programs '((abi-lsp-gpu-mode cuda-mode opencl-c-mode) "abi-lsp"))

(provide 'abi-lsp)
;;; abi-lsp.el ends here
