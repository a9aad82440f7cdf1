"""Text from outside that UTF-8 cannot hold."""


def well_formed(text: str) -> str:
    """With "?" for each lone surrogate, which comes from a JSON escape or from a file name that is not UTF-8."""
    return text.encode(errors="replace").decode()
