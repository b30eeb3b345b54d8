"""Things worth telling the user that are no error. They go to standard error."""

import logging

notice = logging.getLogger("whywins").warning
