def fingerprint(executable):
    return executable.as_text()
