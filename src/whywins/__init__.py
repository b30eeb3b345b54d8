"""Why one algorithm beats another, where it will, and how to redesign it.

Examples
--------
The examples of the functions use this collection and this model.

>>> import whywins
>>> whywins.generate("small", copies=2, max_items=60).instances
44
>>> whywins.explain("ts-multi", "ts-single", on="small", runs=3).save("model.json").name
'model.json'
"""

import lazy_loader

__version__ = "0.3.0"

# Names load on first use, since the libraries behind most of them take seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
