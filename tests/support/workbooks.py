"""Writes the same rows as xlsx, xls or ods, each through a library that is not ours."""

from datetime import date, datetime, time

import openpyxl
import xlwt
from odf import opendocument, table, text
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def write_xlsx(path, sheets, is_1904=False):
    book = openpyxl.Workbook()
    book.remove(book.active)
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_xls(path, sheets):
    formats = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for top, row in enumerate(rows):
            for left, value in enumerate(row):
                sheet.write(top, left, value, xlwt.easyxf(num_format_str=formats.get(type(value), "general")))
    book.save(path)


def ods_cell(value, **attributes):
    match value:
        case None:
            return table.TableCell(**attributes)
        case bool():
            return table.TableCell(valuetype="boolean", booleanvalue=value, **attributes)
        case int() | float():
            return table.TableCell(valuetype="float", value=repr(value), **attributes)
        case date():
            return table.TableCell(valuetype="date", datevalue=value.isoformat(), **attributes)
        case time():
            return table.TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"), **attributes)
    cell = table.TableCell(valuetype="string", **attributes)
    for line in value.split("\n"):
        cell.addElement(text.P(text=line))
    return cell


def write_ods(path, sheets, repeats=(1, 1)):
    """`repeats` is how often each row and each cell is repeated."""
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for row in rows:
            element = table.TableRow(numberrowsrepeated=repeats[0])
            for value in row:
                element.addElement(ods_cell(value, numbercolumnsrepeated=repeats[1]))
            sheet.addElement(element)
        book.spreadsheet.addElement(sheet)
    book.save(str(path))


WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}
