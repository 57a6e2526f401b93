"""Small C programs around generated models."""

import subprocess

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-pedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def shell(command, folder):
    """Run a program that must succeed, and return what it printed."""
    done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-3000:]}"
    return done.stdout


def run_c(model, folder, body, flags=("-O2",), before="", compiler="gcc"):
    """Build the model with `body` as main's, run it, and return what it printed."""
    name = model.signature.name
    model.write(folder)
    includes = "".join(f"#include <{header}.h>\n" for header in ("math", "stdio", "stdlib", "string"))
    source = f'{includes}{before}\n#include "{name}.c"\nint main(void) {{\n{body}\nreturn 0;\n}}\n'
    (folder / "program.c").write_text(source)
    shell([compiler, "-std=c99", *flags, "program.c", "-o", "program", "-lm"], folder)
    return shell(["./program"], folder)
