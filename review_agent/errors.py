"""The errors that are shown to a user as one message."""


class InputError(Exception):
    """The request cannot be carried out. The message names the cause and the mend."""


class Unreadable(Exception):
    """One file cannot be read, decoded or parsed. The message is the reason given for its gap."""


class NotInClone(Unreadable):
    """Git knows the file and lacks its content, as in a partial clone."""
