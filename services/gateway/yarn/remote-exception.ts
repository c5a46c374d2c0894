import { type ArgumentsHost, Catch, type ExceptionFilter, NotImplementedException } from '@nestjs/common';
import type { NextFunction, Request, Response } from 'express';
import { failureOf } from '../failures';

const javaClasses: Record<number, string> = {
  400: 'org.apache.hadoop.yarn.webapp.BadRequestException',
  401: 'org.apache.hadoop.security.authorize.AuthorizationException',
  403: 'org.apache.hadoop.yarn.webapp.ForbiddenException',
  404: 'org.apache.hadoop.yarn.webapp.NotFoundException',
  501: 'java.lang.UnsupportedOperationException',
};

function send(response: Response, status: number, message: string): void {
  const javaClassName = javaClasses[status] ?? 'org.apache.hadoop.yarn.exceptions.YarnException';
  const exception = javaClassName.slice(javaClassName.lastIndexOf('.') + 1);
  response.status(status).json({ RemoteException: { exception, message, javaClassName } });
}

/** An error handler of Express, as a path that cannot be decoded fails before any controller's filter applies. */
export function answerAsYarn(error: unknown, _: Request, response: Response, next: NextFunction): void {
  // A list that broke off has closed its connection, which is all that its reader can still be told.
  if (response.destroyed) return;
  if (error instanceof NotImplementedException) return send(response, 501, error.message);
  const known = failureOf(error);
  // A fault of ours goes on to the gateway's filter, which logs it.
  return known ? send(response, known.status, known.refusal.message) : next(error);
}

@Catch()
export class AsRemoteException implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    answerAsYarn(error, http.getRequest(), http.getResponse(), http.getNext());
  }
}
