import { type ReactNode, memo } from 'react';
import { coverageOf, figuresOf, notesOf } from '#audit/whatif/wording';
import type { WhatifReport } from '#contracts';
import { time } from '../../parts/format';
import { Open } from '../../parts/link';

const heads = { real: 'Real', old: 'Old', new: 'New' };

/** The figures and words of `allot whatif`. It is not drawn anew for each key that is typed. */
export const Report = memo(function Report({ report }: { report: WhatifReport }): ReactNode {
  const { columns, queues } = figuresOf(report);
  const titles = [
    ...columns.map((column) => heads[column]),
    ...(columns.includes('real') ? ['Old − real'] : []),
  ];
  const [old, changed] = [columns.indexOf('old'), columns.indexOf('new')];
  return (
    <div className="whatif-report">
      <p>
        From {time(report.from)} to {time(report.to)}. {coverageOf(report)} <b>Real</b> is what happened,{' '}
        <b>Old</b> a replay under the configurations of the time, and <b>New</b> one under this text.{' '}
        <b>Old − real</b> is the replay's own error: a smaller change means little.
      </p>
      {report.shortened && (
        <p className="banner">
          This is the first part of a long report. <code>allot whatif</code> gives all of it.
        </p>
      )}
      <table aria-label="Figures by queue">
        <thead>
          <tr>
            {['Queue', ...titles].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        {queues.map(({ queue, rows }) => (
          <tbody key={queue}>
            <tr>
              <th scope="rowgroup" colSpan={titles.length + 1}>
                <Open view="queues" id={queue} />
              </th>
            </tr>
            {rows.map(([label, ...cells]) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                {cells.map((cell, place) => (
                  <td key={place}>{place === changed && cell !== cells[old] ? <mark>{cell}</mark> : cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        ))}
      </table>
      {notesOf(report).map(({ heading, items }) => (
        <div key={heading}>
          <p className="name">{heading}</p>
          <ul>
            {items.map((item, place) => (
              <li key={place}>{item}</li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
});
