from os import PathLike

VERSION: str

def compile(
    path: str | PathLike[str], content: bytes | None, flags: list[str]
) -> tuple[int, str, list[str]]: ...
def command_line(arguments: list[str]) -> int: ...
