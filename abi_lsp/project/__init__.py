"""Finds out how a file is built: settings, compile commands, include paths and SDKs."""
