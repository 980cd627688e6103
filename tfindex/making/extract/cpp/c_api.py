"""Reads the ops and kernels that are registered through TensorFlow's C API instead of its macros."""

import re

from tfindex.making.extract.cpp.facts import Registrations
from tfindex.making.extract.cpp.specs import add_spec, device_name
from tfindex.making.extract.cpp.text import Text, string_value
from tfindex.making.extract.ops import KernelDef, OpDef

BUILDER_CALL = re.compile(
    rb"TF_(NewKernelBuilder|NewAsyncKernelBuilder|NewOpDefinitionBuilder|OpDefinitionBuilder\w+)\s*\("
)


def read_c_api(text: Text) -> Registrations:
    found = Registrations()
    for call in BUILDER_CALL.finditer(text.code):
        function, line = call[1].decode(), text.line(call.start())
        arguments = [text.plain(*span) for span in text.split(call.end())]
        name = string_value(arguments[0])
        if function.endswith("KernelBuilder") and name and len(arguments) > 3:
            compute = arguments[3].lstrip("&").partition("<")[0]
            found.kernels.append(KernelDef(name, device_name(arguments[1]), class_name=compute, line=line))
        elif function == "NewOpDefinitionBuilder" and name:
            found.ops.append(OpDef(name, line=line))
        elif found.ops and len(arguments) > 1:
            found.ops[-1].end_line = text.line(call.end()) + sum(argument.count("\n") for argument in arguments)
            if function.endswith("ShapeInferenceFunction"):
                found.ops[-1].shape_function = arguments[1].lstrip("&")
            else:
                add_spec(found.ops[-1], function.removeprefix("OpDefinitionBuilderAdd"), string_value(arguments[1]))
    return found
