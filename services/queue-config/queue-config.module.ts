import { Module } from '@nestjs/common';
import { findAdminToken } from '#client/home/connection';
import { hashOfToken } from '#client/home/token';
import { ReplicaModule } from '#runtime/nest/replica.module';
import { ConfigController } from './config.controller';
import { CredentialsController } from './credentials.controller';
import { ADMIN_TOKEN_HASH, CredentialsService } from './credentials.service';
import { FilesInWorker } from './files-in-worker';
import { OpeningBalances, UsageHistory } from './opening-balances';
import { ConfigurationFiles, QueueConfigService } from './queue-config.service';
import { UsageInWorker } from './usage-in-worker';

function adminTokenHash(): string | null {
  const token = findAdminToken();
  return token ? hashOfToken(token) : null;
}

/** The queue configuration service: it keeps the versions of the configuration, and the credentials. */
@Module({
  imports: [ReplicaModule],
  controllers: [ConfigController, CredentialsController],
  providers: [
    { provide: ADMIN_TOKEN_HASH, useFactory: adminTokenHash },
    { provide: ConfigurationFiles, useClass: FilesInWorker },
    { provide: UsageHistory, useClass: UsageInWorker },
    OpeningBalances,
    CredentialsService,
    QueueConfigService,
  ],
})
export class QueueConfigModule {}
